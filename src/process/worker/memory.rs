//! Allocates, fills, reads and saves a job's buffers.

use super::action::BufferOffset;
use super::driver::{Call, Failure, Handle};
use super::execute::Executor;
use super::fill::Contents;
use super::host_memory::{Allocation, alloc_pageable};
use crate::model::protocol::{Buffer, Memory, Obstacle, cuda_error};
use crate::model::unit::Unit;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};

/// How much passes through the host at a time.
const STAGE_BYTES: u64 = 8 << 20;
/// Smaller buffers are filled from the host, which spares loading the harness's kernels.
const SMALL_BYTES: u64 = 1 << 20;
const INVALID_VALUE: i32 = 1;

/// When a buffer is filled.
#[derive(Clone, Copy)]
pub enum Moment {
    BeforeSetup,
    /// After an `alloc` step on this stream. A kernel of ours here would pay for the case's first launch.
    InStep(Handle),
}

fn size(bytes: u64) -> String {
    Unit::BYTES.format(bytes as f64)
}

fn total<'a>(buffers: impl IntoIterator<Item = &'a Buffer>, kinds: &[Memory]) -> u64 {
    buffers.into_iter().filter(|buffer| kinds.contains(&buffer.memory)).map(Buffer::bytes).sum()
}

impl Executor<'_> {
    /// Makes and fills the buffers that no step allocates. Room is checked first, since under WDDM too
    /// large an allocation pages instead of failing, and on the host it invites the OOM killer.
    pub fn prepare_buffers(&mut self) -> Result<(), Obstacle> {
        let job = &self.task.job;
        let early: Vec<(usize, &Buffer)> =
            job.buffers.iter().enumerate().filter(|(_, buffer)| !job.allocates(&buffer.name)).collect();
        let too_little = |place, needed, free| {
            Err(Obstacle::Unsuited(format!(
                "too little {place} memory: the case needs {}, and {} is free",
                size(needed),
                size(free)
            )))
        };
        let on_host =
            total(early.iter().map(|(_, buffer)| *buffer), &[Memory::Pinned, Memory::Pageable, Memory::Mapped]);
        if let Some(free) = (on_host > SMALL_BYTES).then(free_host_memory).flatten().filter(|free| on_host > *free) {
            return too_little("host", on_host, free);
        }
        if early.iter().any(|(_, buffer)| buffer.memory != Memory::Pageable) {
            self.context.ensure()?;
            let on_card = total(early.iter().map(|(_, buffer)| *buffer), &[Memory::Device, Memory::Pool]);
            let free = self.context.driver.free_memory()?;
            if on_card > free {
                return too_little("device", on_card, free);
            }
        }
        for (index, buffer) in early {
            let stream = if buffer.memory == Memory::Pool { self.context.own_stream()? } else { Handle::default() };
            self.refuse_large_managed(buffer)?;
            match buffer.memory {
                Memory::Symbol => self.find_symbol(index)?,
                _ => self.allocate(index, stream)?,
            }
            self.fill(index, Moment::BeforeSetup)??;
        }
        Ok(())
    }

    /// Managed memory past what is free can hang a card, for everyone on it.
    pub fn refuse_large_managed(&self, buffer: &Buffer) -> Result<(), Obstacle> {
        if buffer.memory != Memory::Managed {
            return Ok(());
        }
        let (managed, free) = (total(&self.task.job.buffers, &[Memory::Managed]), self.context.driver.free_memory()?);
        if managed > free / 2 {
            let why = format!(
                "too little device memory: {} of managed memory is over half of the {} that is free",
                size(managed),
                size(free)
            );
            return Err(Obstacle::Unsuited(why));
        }
        Ok(())
    }

    /// Where the module did not load, the launches report that.
    pub fn find_symbol(&mut self, index: usize) -> Result<(), Obstacle> {
        let (buffer, module) = (&self.task.job.buffers[index], &self.task.job.module);
        let Ok(loaded) = self.context.module() else { return Ok(()) };
        let symbol = module.as_ref().and_then(|module| module.symbols.get(&buffer.name)).unwrap_or(&buffer.name);
        let (at, bytes) = self.context.driver.global(loaded, symbol)?;
        if bytes < buffer.bytes() {
            let why =
                format!("the kernel's `{}` has {bytes} bytes, but the buffer has {}", buffer.name, buffer.bytes());
            return Err(Obstacle::Failed(why));
        }
        self.memory[index] = Allocation::live(at);
        Ok(())
    }

    pub fn allocate(&mut self, index: usize, stream: Handle) -> Call {
        let (buffer, driver) = (&self.task.job.buffers[index], self.context.driver);
        // The driver refuses a size of zero, which the runtime allows.
        let bytes = buffer.bytes().max(1);
        self.memory[index] = Allocation::default();
        self.memory[index] = Allocation::live(match buffer.memory {
            Memory::Device | Memory::Symbol => driver.alloc_device(bytes),
            Memory::Pinned => driver.alloc_pinned(bytes, false),
            Memory::Mapped => driver.alloc_pinned(bytes, true),
            Memory::Managed => driver.alloc_managed(bytes),
            Memory::Pool => driver.alloc_pool(bytes, stream),
            Memory::Pageable => {
                alloc_pageable(bytes).ok_or(Failure { call: "malloc", code: cuda_error::OUT_OF_MEMORY })
            }
        }?);
        Ok(())
    }

    pub fn free(&mut self, index: usize, stream: Handle) -> Call {
        let (buffer, driver, allocation) =
            (&self.task.job.buffers[index], self.context.driver, &mut self.memory[index]);
        allocation.free_pageable(buffer);
        allocation.is_live = false;
        match buffer.memory {
            Memory::Device | Memory::Managed | Memory::Symbol => driver.free_device(allocation.at),
            Memory::Pinned | Memory::Mapped => driver.free_pinned(allocation.at),
            Memory::Pool => driver.free_pool(allocation.at, stream),
            Memory::Pageable => Ok(()),
        }
    }

    pub fn fill(&mut self, index: usize, moment: Moment) -> Result<Call, Obstacle> {
        let (buffer, Allocation { at, is_live }) = (&self.task.job.buffers[index], self.memory[index]);
        let unreadable = |error| Obstacle::Failed(format!("cannot read the fill of `{}`: {error}", buffer.name));
        let Some(contents) = Contents::of(buffer, &self.task.case_dir).map_err(unreadable)?.filter(|_| is_live) else {
            return Ok(Ok(()));
        };
        // Pool memory exists only in the order of its stream.
        let ordered = match moment {
            Moment::InStep(stream) if buffer.memory == Memory::Pool => Some(stream),
            _ => None,
        };
        let by_kernel = match (buffer.memory, moment) {
            (Memory::Pool, Moment::InStep(_)) => true,
            (Memory::Device, Moment::InStep(_)) => buffer.bytes() > 8 * STAGE_BYTES,
            (Memory::Device | Memory::Pool, _) => buffer.bytes() > SMALL_BYTES,
            (Memory::Pinned | Memory::Mapped, Moment::BeforeSetup) => {
                buffer.bytes() > SMALL_BYTES && matches!(contents, Contents::Computed(..))
            }
            _ => false,
        };
        let formula = buffer.formula().filter(|_| by_kernel);
        if formula.is_some() {
            self.load_support()?;
        } else if let Some(bytes) = self.memory[index].host_bytes(buffer) {
            contents.write(0, bytes);
            return Ok(Ok(()));
        }
        let driver = self.context.driver;
        Ok(ordered.map_or_else(|| self.context.own_stream(), Ok).and_then(|stream| {
            match formula.zip(self.support.as_ref()) {
                Some((formula, support)) => {
                    support.fill(at, buffer.len, &formula, stream)?;
                    if ordered.is_some() { Ok(()) } else { driver.sync_stream(stream) }
                }
                None => (0..buffer.bytes()).step_by(STAGE_BYTES as usize).try_for_each(|offset| {
                    let mut stage = vec![0; STAGE_BYTES.min(buffer.bytes() - offset) as usize];
                    contents.write(offset, &mut stage);
                    driver.upload(at + offset, &stage, stream)
                }),
            }
        }))
    }

    /// Hands `bytes` of a buffer to `take`, a part at a time. It waits for none of the case's work.
    pub fn read(&mut self, from: BufferOffset, bytes: u64, mut take: impl FnMut(&[u8])) -> Call {
        let buffer = &self.task.job.buffers[from.buffer];
        if let Some(all) = self.memory[from.buffer].host_bytes(buffer) {
            take(&all[from.offset as usize..][..bytes as usize]);
            return Ok(());
        }
        // Only `take` is the step's own work.
        let (at, stream) = self.untimed(|this| this.on_card(from))?;
        let mut stage = self.untimed(|_| vec![0; STAGE_BYTES.min(bytes) as usize]);
        for offset in (0..bytes).step_by(STAGE_BYTES as usize) {
            let part = &mut stage[..STAGE_BYTES.min(bytes - offset) as usize];
            self.untimed(|this| this.context.driver.download(part, at + offset, stream))?;
            take(part);
        }
        self.untimed(|_| drop(stage));
        Ok(())
    }

    pub fn write(&mut self, to: BufferOffset, bytes: &[u8]) -> Call {
        if let Some(all) = self.memory[to.buffer].host_bytes(&self.task.job.buffers[to.buffer]) {
            all[to.offset as usize..][..bytes.len()].copy_from_slice(bytes);
            return Ok(());
        }
        let (at, stream) = self.on_card(to)?;
        self.untimed(|this| this.context.driver.upload(at, bytes, stream))
    }

    fn on_card(&mut self, place: BufferOffset) -> Call<(u64, Handle)> {
        if !self.memory[place.buffer].is_live {
            return Err(Failure { call: "reading a buffer that is not allocated", code: INVALID_VALUE });
        }
        Ok((place.pointer(&self.memory), self.context.own_stream()?))
    }

    /// A buffer that cannot be read gets no file, and so is unknown to conditions.
    pub fn save_buffers(&mut self) -> Result<(), Obstacle> {
        let task = self.task;
        for (index, buffer) in task.job.buffers.iter().enumerate() {
            let parts: Vec<_> = task.job.kept.iter().filter(|kept| kept.buffer == buffer.name).collect();
            if parts.is_empty() || !self.memory[index].is_live {
                continue;
            }
            let cannot_save =
                |error| Obstacle::Failed(format!("cannot save `{}` in the temporary folder: {error}", buffer.name));
            // Named only when whole: the process may be killed at any time.
            let unfinished = task.buffer_dir.join("unfinished.part");
            let mut file = File::create(&unfinished).map_err(cannot_save)?;
            let mut written = Ok(());
            let read = parts.iter().try_for_each(|part| {
                written = std::mem::replace(&mut written, Ok(())).and(file.seek(SeekFrom::Start(part.start)).map(drop));
                self.read(BufferOffset { buffer: index, offset: part.start as i64 }, part.end - part.start, |bytes| {
                    written = std::mem::replace(&mut written, Ok(())).and_then(|()| file.write_all(bytes));
                })
            });
            written.map_err(cannot_save)?;
            drop(file);
            read?;
            std::fs::rename(unfinished, task.buffer_dir.join(index.to_string())).map_err(cannot_save)?;
        }
        Ok(())
    }
}

fn free_host_memory() -> Option<u64> {
    let memory = sysinfo::RefreshKind::nothing().with_memory(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let system = sysinfo::System::new_with_specifics(memory).ok()?;
    let in_cgroup = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    Some(system.available_memory().min(in_cgroup)).filter(|free| *free > 0)
}
