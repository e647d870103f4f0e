//! Host memory that CUDA also reads and writes, and so is held by address.
#![allow(unsafe_code)]

use crate::model::protocol::{Buffer, Memory};
use cudarc::driver::sys::CUdeviceptr;

/// From `malloc`, as a CUDA program's would be.
pub fn alloc_pageable(bytes: usize) -> Option<CUdeviceptr> {
    // SAFETY: any size may be asked for.
    let at = unsafe { libc::calloc(bytes, 1) };
    (!at.is_null()).then_some(at as CUdeviceptr)
}

/// A buffer's memory, if it has any now.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Allocation {
    /// Kept after a `free`, so that a use after it reaches the driver.
    pub at: CUdeviceptr,
    pub is_live: bool,
}

impl Allocation {
    pub fn live(at: CUdeviceptr) -> Self {
        Self { at, is_live: true }
    }

    /// `None` unless the host can reach the buffer through a pointer.
    pub fn host_bytes(&mut self, buffer: &Buffer) -> Option<&mut [u8]> {
        // SAFETY: a live allocation has the buffer's size, and borrowing it keeps it live. A case that
        // leaves a copy in flight over these bytes has the same race that its CUDA program would.
        (self.is_live && self.at != 0 && buffer.memory.is_host_visible())
            .then(|| unsafe { std::slice::from_raw_parts_mut(self.at as *mut u8, buffer.bytes() as usize) })
    }

    /// Nothing checks a stale pointer to pageable memory, so it is forgotten.
    pub fn free_pageable(&mut self, buffer: &Buffer) {
        if self.is_live && buffer.memory == Memory::Pageable {
            // SAFETY: it came from `alloc_pageable`, and is freed once.
            unsafe { libc::free(std::mem::take(self).at as *mut libc::c_void) };
        }
    }
}

/// Words of mapped memory that both the host and the harness's kernels read and write.
pub struct Mailbox(CUdeviceptr);

impl Mailbox {
    pub const WORDS: usize = 6;

    /// `at` is a pinned allocation of `WORDS` eight-byte words that is never freed.
    pub fn new(at: CUdeviceptr) -> Self {
        let mailbox = Self(at);
        (0..Self::WORDS).for_each(|word| mailbox.set(word, 0));
        mailbox
    }

    pub fn address(&self, word: usize) -> CUdeviceptr {
        self.0 + 8 * (word % Self::WORDS) as CUdeviceptr
    }

    pub fn get(&self, word: usize) -> u64 {
        // SAFETY: in bounds and aligned; volatile, since a kernel writes it.
        unsafe { (self.address(word) as *const u64).read_volatile() }
    }

    pub fn set(&self, word: usize, value: u64) {
        // SAFETY: as in `get`.
        unsafe { (self.address(word) as *mut u64).write_volatile(value) }
    }
}
