//! Trials: untimed passes, each from the buffers as the setup left them. Only distinct results are saved.

use super::action::{Action, BufferOffset};
use super::execute::{Executor, Mode};
use crate::model::protocol::{Buffer, Fill, Observation, Obstacle, Step, Trial};
use indexmap::IndexSet;

/// A kernel that is not deterministic gives a new result every time. The trials stop at either limit, and the
/// verdict says how many ran.
const MAX_DISTINCT_RESULTS: usize = 10_000;
const MAX_SAVED_BYTES: u64 = 2 << 30;

/// Each buffer's contents after the setup; `None` where its fill gives them.
type Checkpoint = Vec<Option<Vec<u8>>>;

impl<'a> Executor<'a> {
    /// Leaves the buffers as the setup did. Returns false if the context is lost.
    pub fn run_trials(&mut self, pass: &'a [Action<'a>], trials: u64) -> Result<bool, Obstacle> {
        if !self.sync() {
            return Ok(false);
        }
        let (checkpoint, setup_errors) = (self.checkpoint()?, self.errors.len());
        let kept_bytes: u64 = self.task.job.kept.iter().map(|kept| kept.end - kept.start).sum();
        let mut results = IndexSet::new();
        self.mode = Mode::Trial;
        for _ in 0..trials {
            self.errors.truncate(setup_errors);
            self.refill()?;
            self.run_top_level(pass)?;
            let is_context_alive = self.end_pass()?;
            let mut saved = None;
            if is_context_alive {
                let (number, is_new) = results.insert_full(self.kept_digests()?);
                if is_new {
                    self.save_buffers(number)?;
                }
                saved = Some(number);
            }
            self.channel.send_now(Observation::Trial(Trial { saved, errors: self.errors.clone() }));
            if !is_context_alive {
                return Ok(false);
            }
            self.restore(&checkpoint)?;
            if results.len() >= MAX_DISTINCT_RESULTS || (results.len() as u64 - 1) * kept_bytes >= MAX_SAVED_BYTES {
                break;
            }
        }
        Ok(true)
    }

    /// The copies are kept on the host, where no stray write of a kernel can land in them instead of faulting.
    fn checkpoint(&mut self) -> Result<Checkpoint, Obstacle> {
        let job = &self.task.job;
        let setup = Step::flatten(&job.setup);
        let may_write_any = setup.iter().any(|step| step.is_launch());
        let is_named = |name: &str| setup.iter().flat_map(|step| step.addresses()).any(|at| at.buffer == name);
        let copy = |(index, buffer): (usize, &Buffer)| {
            let is_as_filled = !may_write_any && !is_named(&buffer.name) && buffer.fill != Fill::Untouched;
            if is_as_filled || !self.memory[index].is_live {
                return Ok(None);
            }
            let mut contents = Vec::new();
            contents.try_reserve_exact(buffer.bytes() as usize).map_err(|_| {
                Obstacle::Unsuited(format!("too little host memory for a copy of `{}`, which trials need", buffer.name))
            })?;
            self.read(BufferOffset::start_of(index), buffer.bytes(), |part| contents.extend_from_slice(part))?;
            Ok(Some(contents))
        };
        job.buffers.iter().enumerate().map(copy).collect()
    }

    fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), Obstacle> {
        for (index, contents) in checkpoint.iter().enumerate() {
            match contents {
                Some(contents) if self.memory[index].is_live => self.write(BufferOffset::start_of(index), contents)?,
                Some(_) | None => self.restore_fill(index)?,
            }
        }
        Ok(())
    }
}
