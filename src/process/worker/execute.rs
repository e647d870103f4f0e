//! Runs a job: prepares, runs the setup and the passes, and reports what it saw.

use super::action::{self, Action};
use super::channel::Channel;
use super::context::Context;
use super::driver::{Call, Driver, DriverError, LEGACY_STREAM, flush_printf};
use super::host_memory::Allocation;
use super::nvml::NvmlMonitor;
use super::support::Support;
use crate::model::protocol::{
    CallError, FIRST_PASS_MARK, Memory, Observation, Obstacle, Refill, Sample, Task, cuda_error,
};
use cudarc::driver::sys::{CUdevice_attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, CUdeviceptr, CUevent};
use std::collections::HashSet;
use std::io::{self, Write};
use std::time::{Duration, Instant};

/// The driver gives each process time slices of about 2 ms, so this spans several.
const SHORT_CONTENTION_PROBE: Duration = Duration::from_millis(8);
/// One frame of a desktop can fill the short probe; this tells it from a sustained load.
const LONG_CONTENTION_PROBE: Duration = Duration::from_millis(50);
const CONTENTION_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Warmup,
    Measure,
    /// Steps are being recorded into a graph.
    Capture,
    /// The extra pass in which live facts are read.
    Watch,
}

/// A sample whose events can be read once the pass has ended.
pub struct PendingSample<'a> {
    pub label: &'a str,
    pub sample: Sample,
    pub events: Option<[CUevent; 2]>,
}

pub struct Executor<'a> {
    pub task: &'a Task,
    pub context: Context<'a>,
    pub support: Option<Support<'a>>,
    pub memory: Vec<Allocation>,
    pub channel: &'a mut Channel,
    pub mode: Mode,
    pub is_first_pass: bool,
    pub pending: Vec<PendingSample<'a>>,
    /// Labels of steps that ran for the first time, not yet sent.
    pub reached: Vec<&'a str>,
    pub events_in_use: Vec<CUevent>,
    /// Host time spent on the harness's own work, which is left out of each step's `.wall`.
    pub excluded: Duration,
    /// How many calls have failed; a step during which this grows gives no sample.
    pub failures: u64,
    pub open_holds: u32,
    /// The memory that `flush_l2` overwrites, and its size in bytes.
    pub l2_flush_buffer: Option<(CUdeviceptr, u64)>,
    pub monitor: Option<Result<NvmlMonitor, String>>,
    reported: HashSet<(Option<String>, Vec<String>)>,
    contention: Vec<f64>,
}

pub fn execute(task: &Task, mut channel: Channel) -> io::Result<()> {
    if let Err(obstacle) = try_execute(task, &mut channel) {
        channel.send(Observation::GaveUp(obstacle));
    }
    flush_printf();
    channel.close()
}

fn try_execute(task: &Task, channel: &mut Channel) -> Result<(), Obstacle> {
    if let Some(affinity) = task.job.affinity {
        super::affinity::bind(affinity, &task.card)
            .or_else(|why| if task.job.affinity_optional { Ok(()) } else { Err(why) })?;
    }
    let driver = Driver::load().map_err(Obstacle::Failed)?;
    let ([setup, pass], events) = (action::resolve(&task.job), task.job.event_count() as usize);
    let mut executor = Executor {
        task,
        context: Context::new(&driver, task)?,
        support: None,
        memory: vec![Allocation::default(); task.job.buffers.len()],
        channel,
        mode: Mode::Measure,
        is_first_pass: true,
        pending: Vec::with_capacity(events),
        reached: Vec::new(),
        events_in_use: Vec::with_capacity(events),
        excluded: Duration::ZERO,
        failures: 0,
        open_holds: 0,
        l2_flush_buffer: None,
        monitor: None,
        reported: HashSet::new(),
        contention: Vec::new(),
    };
    executor.prepare()?;
    executor.run(&setup, &pass)
}

impl<'a> Executor<'a> {
    fn prepare(&mut self) -> Result<(), Obstacle> {
        let job = &self.task.job;
        if job.calls_cuda() {
            let took = self.context.init_driver()?;
            self.channel.send(Observation::DriverInit(took.as_secs_f64()));
        }
        self.prepare_buffers()?;
        if job.starts_with_context() {
            self.context.ensure()?;
            for (kernel, _) in job.preloaded_kernels() {
                // Code that this card cannot load is a finding, which its launch reports.
                if let Err(failure) = self.context.function(kernel)
                    && !cuda_error::is_about_code(failure.code)
                {
                    return Err(failure.into());
                }
            }
            self.prepare_support()?;
            // A case with no warm-up measures a cold start, which the probe's kernel would spoil.
            if job.warmup > 0 {
                self.sample_contention()?;
            }
        }
        self.channel.send_now(Observation::Prepared);
        Ok(())
    }

    /// Loads and allocates what `hold`, `flush_l2` and stream-ordered fills need, ahead of any timed region.
    pub fn prepare_support(&mut self) -> Result<(), Obstacle> {
        let (job, driver) = (&self.task.job, self.context.driver);
        if job.has_hold() {
            self.load_support()?.mailbox()?;
        }
        if job.buffers.iter().any(|buffer| job.allocates_from_pool(buffer) && job.refill(buffer) != Refill::Never) {
            self.load_support()?;
        }
        if job.has_l2_flush() {
            // Twice its size, since a cache does not always evict its oldest line.
            let bytes = 2 * driver.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, self.context.device())?.max(1) as u64;
            self.l2_flush_buffer = Some((driver.allocate(Memory::Device, bytes, LEGACY_STREAM)?, bytes));
        }
        Ok(())
    }

    pub fn load_support(&mut self) -> Result<&mut Support<'a>, Obstacle> {
        let support = self.support.take().map_or_else(|| Support::load(&self.context, self.task), Ok)?;
        Ok(self.support.insert(support))
    }

    fn run(&mut self, setup: &'a [Action<'a>], pass: &'a [Action<'a>]) -> Result<(), Obstacle> {
        let job = &self.task.job;
        self.run_top_level(setup)?;
        let (passes, mut last_probe) = (job.warmup + job.samples, Instant::now());
        for number in 1..=passes {
            self.mode = if number <= job.warmup { Mode::Warmup } else { Mode::Measure };
            self.run_top_level(pass)?;
            if !self.end_pass()? {
                return Ok(());
            }
            if last_probe.elapsed() > CONTENTION_INTERVAL && self.context.exists() && number < passes {
                self.sample_contention()?;
                last_probe = Instant::now();
            }
        }

        if job.measure_contention && (self.context.exists() || job.runs_programs()) {
            self.sample_contention()?;
        }
        self.report_state();
        self.watch_pass(pass)
    }

    fn run_top_level(&mut self, actions: &'a [Action<'a>]) -> Result<(), Obstacle> {
        for action in actions {
            self.step(action)?;
            // Sent at once, so that it is known of a process that then hangs.
            if !self.reached.is_empty() {
                self.reached.drain(..).for_each(|label| self.channel.send(Observation::Reached(label.into())));
                self.channel.flush();
            }
        }
        Ok(())
    }

    /// Synchronizes the device, which is the only wait that the harness adds. Returns false if the context is lost.
    fn end_pass(&mut self) -> Result<bool, Obstacle> {
        let driver = self.context.driver;
        let synced = if self.context.exists() { driver.sync_device() } else { Ok(()) };
        let is_context_alive = self.check(None, &[], synced).is_some();
        if self.support.as_ref().is_some_and(Support::take_timed_out) && self.mode == Mode::Measure {
            let why = "the hold on a stream ran out after 0.4 s: a held step waits for the card, or queues too much";
            let labels: HashSet<&str> = self.pending.iter().map(|pending| pending.label).collect();
            labels.into_iter().for_each(|label| self.channel.send(Observation::Withheld(label.into(), why.into())));
        }
        for mut pending in std::mem::take(&mut self.pending) {
            if let Some([start, stop]) = pending.events.filter(|_| is_context_alive) {
                pending.sample.time = Some(driver.elapsed_seconds(start, stop)?);
            }
            self.channel.send(Observation::Sample(pending.label.into(), pending.sample));
        }
        self.context.spare_events.append(&mut self.events_in_use);
        self.channel.flush();
        if std::mem::take(&mut self.is_first_pass) {
            flush_printf();
            _ = io::stdout().write_all(FIRST_PASS_MARK.as_bytes()).and_then(|()| io::stdout().flush());
            if is_context_alive {
                self.save_buffers()?;
            }
        }
        Ok(is_context_alive)
    }

    fn sample_contention(&mut self) -> Result<(), Obstacle> {
        if !self.task.job.measure_contention || self.task.support_image.is_none() {
            return Ok(());
        }
        self.context.ensure()?;
        let stream = self.context.side_stream()?;
        let support = self.load_support()?;
        let short = support.contention(SHORT_CONTENTION_PROBE, stream)?;
        let share = if short > 0.1 { support.contention(LONG_CONTENTION_PROBE, stream)? } else { short };
        self.contention.push(share);
        // Sent at once, so that it is known of a process that the load then pushes past its deadline.
        let mean = self.contention.iter().sum::<f64>() / self.contention.len() as f64;
        self.channel.send_now(Observation::Contention(mean));
        Ok(())
    }

    /// Does the harness's own work outside the wall time of the steps around it.
    pub fn untimed<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (start, excluded) = (Instant::now(), self.excluded);
        let result = work(self);
        self.excluded = excluded + start.elapsed();
        result
    }

    /// Reports a failed call, once for each step, as the error of the steps with these labels.
    pub fn check<T>(&mut self, action: Option<&Action>, labels: &[&str], result: Call<T>) -> Option<T> {
        let DriverError { call, code } = match result {
            Ok(value) => return Some(value),
            Err(failure) => failure,
        };
        self.failures += 1;
        let step = action.map(|action| action.step.describe());
        let labels: Vec<String> = labels.iter().map(|label| label.to_string()).collect();
        if self.mode != Mode::Watch && self.reported.insert((step.clone(), labels.clone())) {
            let error = CallError { step, labels, call: call.into(), error: cuda_error::name(code) };
            self.channel.send_now(Observation::Error(error));
        }
        None
    }
}
