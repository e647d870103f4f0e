//! Runs a job: prepares, runs the setup and the passes, and reports what it saw.

use super::action::{Action, Script};
use super::channel::Channel;
use super::context::Context;
use super::driver::{Attribute, Call, Driver, Failure, Handle, Pointer, flush_printf};
use super::graph::Captured;
use super::host_memory::Allocation;
use super::nvml::Monitor;
use super::support::Support;
use crate::model::protocol::{CallError, FIRST_PASS_MARK, Memory, Observation, Obstacle, Sample, Task, cuda_error};
use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::time::{Duration, Instant};

/// The driver gives each process turns of about 2 ms, so this spans several.
const CONTENTION_GLANCE: Duration = Duration::from_millis(8);
/// A desktop's one frame can fill a glance; this tells it from a real load.
const CONTENTION_LOOK: Duration = Duration::from_millis(50);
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
pub struct Pending<'a> {
    pub label: &'a str,
    pub sample: Sample,
    pub events: Option<[Handle; 2]>,
}

pub struct Executor<'a> {
    pub task: &'a Task,
    pub context: Context<'a>,
    pub support: Option<Support<'a>>,
    pub memory: Vec<Allocation>,
    pub channel: &'a mut Channel,
    pub mode: Mode,
    pub is_first_pass: bool,
    pub pending: Vec<Pending<'a>>,
    /// Labels of steps that ran for the first time, not yet sent.
    pub reached: Vec<&'a str>,
    pub events_in_use: Vec<Handle>,
    pub graphs: HashMap<usize, Captured>,
    /// Host time spent on the harness's own work, which the walls of steps leave out.
    pub excluded: Duration,
    /// How many calls have failed; a step during which this grows gives no sample.
    pub failures: u64,
    pub open_holds: u32,
    /// Memory as large as the L2 cache, and its size in bytes.
    pub l2_filler: Option<(Pointer, u64)>,
    pub monitor: Option<Result<Monitor, String>>,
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
    let script = Script::new(&task.job);
    let mut executor = Executor {
        task,
        context: Context::new(&driver, task, script.streams, script.events)?,
        support: None,
        memory: vec![Allocation::default(); task.job.buffers.len()],
        channel,
        mode: Mode::Measure,
        is_first_pass: true,
        pending: Vec::with_capacity(script.events as usize),
        reached: Vec::new(),
        events_in_use: Vec::with_capacity(script.events as usize),
        graphs: HashMap::new(),
        excluded: Duration::ZERO,
        failures: 0,
        open_holds: 0,
        l2_filler: None,
        monitor: None,
        reported: HashSet::new(),
        contention: Vec::new(),
    };
    executor.prepare()?;
    executor.run(&script)
}

impl<'a> Executor<'a> {
    fn prepare(&mut self) -> Result<(), Obstacle> {
        let job = &self.task.job;
        if job.calls_cuda() {
            let took = self.context.init_driver()?;
            self.channel.send(Observation::DriverInit(took.as_secs_f64()));
        }
        self.prepare_buffers()?;
        let kernels = job.module.iter().flat_map(|module| module.kernels.keys()).enumerate();
        for (kernel, _) in kernels.filter(|(_, name)| !job.loads(name)) {
            self.context.ensure()?;
            // Code that this card cannot load is a finding, which its launch reports.
            if let Err(failure) = self.context.function(kernel)
                && !cuda_error::is_about_code(failure.code)
            {
                return Err(failure.into());
            }
        }
        if self.context.exists() {
            self.prepare_aids()?;
        }
        // With no warm-up, the case is about what happens first.
        if job.warmup > 0 && self.context.exists() {
            self.sample_contention()?;
        }
        self.channel.send(Observation::Prepared);
        self.channel.flush();
        Ok(())
    }

    /// Makes what `hold`, `flush_l2` and fills in stream order need, ahead of any timed region.
    pub fn prepare_aids(&mut self) -> Result<(), Obstacle> {
        let job = &self.task.job;
        let steps = job.all_steps();
        if steps.iter().any(|step| step.hold) {
            self.load_support()?.mailbox()?;
        }
        let is_filled = |buffer: &&crate::model::protocol::Buffer| {
            buffer.fill != crate::model::protocol::Fill::Poison || !job.kept.is_empty()
        };
        if job
            .buffers
            .iter()
            .filter(is_filled)
            .any(|buffer| buffer.memory == Memory::Pool && job.allocates(&buffer.name))
        {
            self.load_support()?;
        }
        if steps.iter().any(|step| step.flush_l2) {
            let cache =
                self.context.driver.attribute(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, self.context.device())?;
            // Twice its size, since a cache does not always evict its oldest line.
            let bytes = 2 * cache.max(1) as u64;
            self.l2_filler = Some((self.context.driver.alloc_device(bytes)?, bytes));
        }
        Ok(())
    }

    pub fn load_support(&mut self) -> Result<&mut Support<'a>, Obstacle> {
        let support = self.support.take().map_or_else(|| Support::load(&self.context, self.task), Ok)?;
        Ok(self.support.insert(support))
    }

    fn run(&mut self, script: &'a Script<'a>) -> Result<(), Obstacle> {
        let job = &self.task.job;
        self.run_top_level(&script.setup)?;
        let mut last_glance = Instant::now();
        for pass in 0..job.warmup + job.samples {
            self.mode = if pass < job.warmup { Mode::Warmup } else { Mode::Measure };
            self.run_top_level(&script.pass)?;
            if !self.end_pass()? {
                return Ok(());
            }
            if last_glance.elapsed() > CONTENTION_INTERVAL
                && self.context.exists()
                && pass + 1 < job.warmup + job.samples
            {
                self.sample_contention()?;
                last_glance = Instant::now();
            }
        }

        if job.measure_contention && (self.context.exists() || job.runs_programs()) {
            self.sample_contention()?;
        }
        self.report_state();
        self.watch_pass(&script.pass)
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

    /// The one wait that the harness adds. Gives false if the context is lost.
    fn end_pass(&mut self) -> Result<bool, Obstacle> {
        let driver = self.context.driver;
        let synced = if self.context.exists() { driver.sync_device() } else { Ok(()) };
        let is_sound = self.check(None, &[], synced).is_some();
        if self.support.as_ref().is_some_and(Support::take_ran_out) && self.mode == Mode::Measure {
            let why = "the hold on a stream ran out after 0.4 s: a held step waits for the card, or queues too much";
            let labels: HashSet<&str> = self.pending.iter().map(|pending| pending.label).collect();
            labels.into_iter().for_each(|label| self.channel.send(Observation::Withheld(label.into(), why.into())));
        }
        for mut pending in std::mem::take(&mut self.pending) {
            if let Some([start, stop]) = pending.events.filter(|_| is_sound) {
                pending.sample.time = Some(driver.elapsed_seconds(start, stop)?);
            }
            self.channel.send(Observation::Sample(pending.label.into(), pending.sample));
        }
        self.context.spare_events.append(&mut self.events_in_use);
        self.channel.flush();
        if std::mem::take(&mut self.is_first_pass) {
            flush_printf();
            _ = io::stdout().write_all(FIRST_PASS_MARK.as_bytes()).and_then(|()| io::stdout().flush());
            if is_sound {
                self.save_buffers()?;
            }
        }
        Ok(is_sound)
    }

    fn sample_contention(&mut self) -> Result<(), Obstacle> {
        if !self.task.job.measure_contention || self.task.support_image.is_none() {
            return Ok(());
        }
        self.context.ensure()?;
        let stream = self.context.own_stream()?;
        let support = self.load_support()?;
        let glance = support.lost_share(CONTENTION_GLANCE, stream)?;
        let share = if glance > 0.1 { support.lost_share(CONTENTION_LOOK, stream)? } else { glance };
        self.contention.push(share);
        // Sent at once, so that it is known of a process that the load then pushes past its deadline.
        self.channel.send(Observation::Contention(self.contention.iter().sum::<f64>() / self.contention.len() as f64));
        self.channel.flush();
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
        let Failure { call, code } = match result {
            Ok(value) => return Some(value),
            Err(failure) => failure,
        };
        self.failures += 1;
        let step = action.map(|action| action.step.describe());
        let labels: Vec<String> = labels.iter().map(|label| label.to_string()).collect();
        if self.mode != Mode::Watch && self.reported.insert((step.clone(), labels.clone())) {
            self.channel.send(Observation::Error(CallError {
                step,
                labels,
                call: call.into(),
                error: cuda_error::name(code),
            }));
            self.channel.flush();
        }
        None
    }
}
