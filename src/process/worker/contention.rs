//! Probes for other load: on the card, on the host's cores and on the PCIe link. The driver's process list is no
//! guide, since a desktop always has an entry and a container hides them.

use super::execute::Executor;
use super::nvml::NvmlMonitor;
use crate::model::protocol::{Card, Observation, Obstacle, Stalls};
use std::time::{Duration, Instant};

/// The driver gives each process time slices of about 2 ms, so this spans several.
const SHORT_PROBE: Duration = Duration::from_millis(8);
/// One frame of a desktop can fill the short probe; this tells it from a sustained load.
const LONG_PROBE: Duration = Duration::from_millis(50);
/// A share that calls for the long probe.
const SUSPECT_SHARE: f64 = 0.1;
/// As in `gpu_repro_lost_time`. Interrupts take less.
const MIN_STALL: Duration = Duration::from_micros(100);
/// An idle link still carries some tens of MB/s.
const MIN_LINK_SHARE: f64 = 0.05;
/// Bursts that hit the passes should recur within a few times their length.
const WATCH_FACTOR: u32 = 3;
const MIN_WATCH: Duration = Duration::from_millis(100);
const MAX_WATCH: Duration = Duration::from_secs(1);

impl Executor<'_> {
    /// With the share of the link that others use just now, if that is asked for.
    pub fn open_monitor(card: &Card, reads_link: bool) -> (Result<NvmlMonitor, String>, Option<f64>) {
        let monitor = NvmlMonitor::open(card);
        let link_share = monitor.as_ref().ok().filter(|_| reads_link).and_then(NvmlMonitor::link_share);
        (monitor, link_share)
    }

    pub fn probe_load(&mut self) -> Result<(), Obstacle> {
        if !self.task.job.measure_contention {
            return Ok(());
        }
        let (on_host, is_suspect) = (self.task.job.measure_host_load, |one: &Stalls| one.share > SUSPECT_SHARE);
        let short = self.stalls(SHORT_PROBE, on_host)?;
        if short.iter().flatten().any(is_suspect) {
            // The gaps were real, but their share is the long probe's to tell.
            self.add_stalls(short.map(|stalls| stalls.map(|stalls| Stalls { share: 0.0, ..stalls })));
            let long = self.stalls(LONG_PROBE, on_host)?;
            self.add_stalls(long);
        } else {
            self.add_stalls(short);
        }
        Ok(())
    }

    /// A sample was `delay` seconds late in passes that took `elapsed`. Bursts of other work can fall between the
    /// short probes, so this watches until it sees a stall that could explain the sample.
    pub fn watch_for_bursts(&mut self, delay: f64, elapsed: Duration) -> Result<(), Obstacle> {
        let (start, limit) = (Instant::now(), (WATCH_FACTOR * elapsed).clamp(MIN_WATCH, MAX_WATCH));
        let explains = |stalls: Option<Stalls>| stalls.is_some_and(|stalls| 2.0 * stalls.longest >= delay);
        while start.elapsed() < limit && !explains(self.load.card) && !explains(self.load.host) {
            let stalls = self.stalls(LONG_PROBE, true)?;
            self.add_stalls(stalls);
        }
        Ok(())
    }

    /// Another process's copies take the link, yet no time from kernels.
    pub fn probe_link(&mut self) {
        if self.task.job.measure_link_load {
            let share = self.monitor().as_ref().ok().and_then(NvmlMonitor::link_share);
            self.add_link_share(share);
        }
    }

    pub fn add_link_share(&mut self, share: Option<f64>) {
        if let Some(share) = share.filter(|share| *share > MIN_LINK_SHARE.max(self.load.link.unwrap_or(0.0))) {
            self.load.link = Some(share.min(1.0));
            self.channel.send_now(Observation::Load(self.load));
        }
    }

    pub fn monitor(&mut self) -> &Result<NvmlMonitor, String> {
        self.monitor.get_or_insert_with(|| NvmlMonitor::open(&self.task.card))
    }

    /// Those of the card and those of the host, over the same span.
    fn stalls(&mut self, span: Duration, on_host: bool) -> Result<[Option<Stalls>; 2], Obstacle> {
        let host = || on_host.then(|| host_stalls(span)).flatten();
        if self.task.support_image.is_none() {
            return Ok([None, host()]);
        }
        self.context.ensure()?;
        let stream = self.context.side_stream()?;
        let support = self.load_support()?;
        support.start_probe(span, stream)?;
        let host = host();
        Ok([support.finish_probe(stream)?, host])
    }

    /// Sent at once, so that it is known of a process that the load then pushes past its deadline.
    fn add_stalls(&mut self, [card, host]: [Option<Stalls>; 2]) {
        (self.load.card, self.load.host) = (Stalls::merge(self.load.card, card), Stalls::merge(self.load.host, host));
        self.channel.send_now(Observation::Load(self.load));
    }
}

/// Polls the clock for `span`. A gap is time that the scheduler or a hypervisor gave to others.
fn host_stalls(span: Duration) -> Option<Stalls> {
    let (start, mut gaps) = (Instant::now(), Vec::new());
    let mut last = start;
    while last - start < span {
        let now = Instant::now();
        gaps.extend(Some(now - last).filter(|gap| *gap > MIN_STALL));
        last = now;
    }
    let share = gaps.iter().sum::<Duration>().div_duration_f64(last - start);
    Some(Stalls { share, shortest: gaps.iter().min()?.as_secs_f64(), longest: gaps.iter().max()?.as_secs_f64() })
}
