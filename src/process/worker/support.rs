//! Launches the harness's own kernels, which are in `protocol/support.cu`.

use super::context::{Context, read_image};
use super::driver::{Call, Driver, Geometry, Handle, Pointer};
use super::host_memory::Mailbox;
use crate::model::protocol::{Formula, Obstacle, Task};
use std::ffi::c_void;
use std::time::Duration;

const ONE_THREAD: Geometry = Geometry { grid: [1; 3], block: [1; 3], shared: 0 };
const FILL_BLOCK: u64 = 256;
/// Short enough for a watchdog, also across a slow link.
const FILL_ELEMENTS_PER_LAUNCH: u64 = 1 << 25;
/// The mailbox's words.
const RELEASED: usize = 0;
const RAN_OUT: usize = 1;
const LOST: usize = 2;
const PASSED: usize = 3;

pub struct Support<'a> {
    driver: &'a Driver,
    fill: Handle,
    hold: Handle,
    lost_time: Handle,
    mailbox: Option<Mailbox>,
    /// One for each hold, so that a later release also frees the earlier ones.
    ticket: u64,
}

fn argument<T>(value: &T) -> *const c_void {
    std::ptr::from_ref(value).cast()
}

impl<'a> Support<'a> {
    /// All kernels load now: loading one behind a held stream would wait for that stream.
    pub fn load(context: &Context<'a>, task: &Task) -> Result<Self, Obstacle> {
        let path =
            task.support_image.as_deref().ok_or(Obstacle::Unsuited("there is no compiler for this card".into()))?;
        let driver = context.driver;
        let module = driver.load_module(&read_image(path)?)?;
        let [fill, hold, lost_time] =
            ["fill", "hold", "lost_time"].map(|name| driver.function(module, &format!("gpu_repro_{name}")));
        Ok(Self { driver, fill: fill?, hold: hold?, lost_time: lost_time?, mailbox: None, ticket: 0 })
    }

    pub fn mailbox(&mut self) -> Call<&Mailbox> {
        let mailbox = match self.mailbox.take() {
            Some(mailbox) => mailbox,
            None => Mailbox::new(self.driver.alloc_pinned(8 * Mailbox::WORDS as u64, true)?),
        };
        Ok(self.mailbox.insert(mailbox))
    }

    pub fn fill(&self, at: Pointer, len: u64, formula: &Formula, stream: Handle) -> Call {
        (0..len).step_by(FILL_ELEMENTS_PER_LAUNCH as usize).try_for_each(|first| {
            let end = len.min(first + FILL_ELEMENTS_PER_LAUNCH);
            let blocks = (end - first).div_ceil(FILL_BLOCK) as u32;
            let geometry = Geometry { grid: [blocks, 1, 1], block: [FILL_BLOCK as u32, 1, 1], shared: 0 };
            self.driver.launch(
                self.fill,
                &geometry,
                stream,
                &[argument(&at), argument(&first), argument(&end), argument(formula)],
            )
        })
    }

    /// Blocks the stream until `release`, or for 0.4 s.
    pub fn hold(&mut self, stream: Handle) -> Call {
        self.ticket += 1;
        let flags = self.mailbox()?.address(RELEASED);
        self.driver.launch(self.hold, &ONE_THREAD, stream, &[argument(&flags), argument(&self.ticket)])
    }

    pub fn release(&self) {
        self.mailbox.iter().for_each(|mailbox| mailbox.set(RELEASED, self.ticket));
    }

    /// Whether a hold ended by itself since this was last asked.
    pub fn take_ran_out(&self) -> bool {
        self.mailbox.as_ref().is_some_and(|mailbox| {
            let ran_out = mailbox.get(RAN_OUT) != 0;
            mailbox.set(RAN_OUT, 0);
            ran_out
        })
    }

    /// The share of `span` in which the card ran other processes' work.
    pub fn lost_share(&mut self, span: Duration, stream: Handle) -> Call<f64> {
        let (result, nanoseconds) = (self.mailbox()?.address(LOST), span.as_nanos() as u64);
        self.driver.launch(self.lost_time, &ONE_THREAD, stream, &[argument(&result), argument(&nanoseconds)])?;
        self.driver.sync_stream(stream)?;
        let mailbox = self.mailbox()?;
        Ok(mailbox.get(LOST) as f64 / mailbox.get(PASSED).max(1) as f64)
    }
}
