//! Captures a group of steps as a CUDA graph.

use super::action::{Action, Work};
use super::driver::{Call, Handle, Pointer};
use super::execute::{Executor, Mode};
use crate::model::protocol::Obstacle;
use std::collections::BTreeSet;

pub struct Captured {
    pub graph: Call<Handle>,
    /// A graph holds addresses, so it is captured again once a buffer has moved.
    addresses: Vec<Pointer>,
}

impl<'a> Executor<'a> {
    /// The legacy stream cannot be captured, so fresh streams stand in for all of the group's.
    pub fn capture(
        &mut self,
        group: &Action,
        actions: &'a [Action<'a>],
        repeat: u64,
        slot: usize,
    ) -> Result<(), Obstacle> {
        let addresses = |this: &Self| this.memory.iter().map(|allocation| allocation.at).collect::<Vec<_>>();
        if self.graphs.get(&slot).is_some_and(|captured| captured.addresses == addresses(self)) {
            return Ok(());
        }
        let mut used = BTreeSet::new();
        collect_streams(actions, &mut used);
        used.remove(&group.stream);
        let (real_streams, mode) = (self.context.streams.clone(), self.mode);
        let driver = self.context.driver;
        let graph = match self.fork(group.stream, &used) {
            Ok((origin, branches)) => {
                self.mode = Mode::Capture;
                self.repeat(actions, repeat)?;
                let joined = branches.into_iter().try_for_each(|branch| driver.order_streams(branch, origin));
                joined.and(driver.end_capture(origin))
            }
            Err(failure) => Err(failure),
        };
        (self.context.streams, self.mode) = (real_streams, mode);
        self.graphs.insert(slot, Captured { graph, addresses: addresses(self) });
        Ok(())
    }

    fn fork(&mut self, own: usize, others: &BTreeSet<usize>) -> Call<(Handle, Vec<Handle>)> {
        let (driver, streams) = (self.context.driver, &mut self.context.streams);
        for index in others.iter().chain([&own]) {
            streams[*index] = driver.create_stream()?;
        }
        let branches: Vec<Handle> = others.iter().map(|index| streams[*index]).collect();
        driver.begin_capture(streams[own])?;
        branches.iter().try_for_each(|branch| driver.order_streams(streams[own], *branch))?;
        Ok((streams[own], branches))
    }
}

fn collect_streams(actions: &[Action], used: &mut BTreeSet<usize>) {
    for action in actions {
        used.insert(action.stream);
        if let Work::Group { actions, .. } = &action.work {
            collect_streams(actions, used);
        }
    }
}
