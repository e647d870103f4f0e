//! Declares, allocates, fills and prints a job's buffers, by the same means as the worker.

use super::experiment::Writer;
use super::names::{Kind, is_ptx};
use super::slots::whole;
use super::text::string_literal;
use super::values::{formula, type_name};
use crate::model::protocol::{Buffer, Fill, Formula, Memory, Operation};
use std::collections::BTreeSet;

/// Above these, the worker fills with a kernel: before the setup, and after an `alloc` step.
const SMALL_BYTES: u64 = 1 << 20;
const SMALL_BYTES_IN_A_STEP: u64 = 64 << 20;
/// Up to here, a buffer that is read of one variant is printed for all, so that they can share their code.
const CHEAP_TO_PRINT: u64 = 64 << 20;

impl Writer<'_> {
    pub fn buffer(&self, name: &str) -> Option<&Buffer> {
        self.job.buffers.iter().find(|buffer| buffer.name == name)
    }

    fn name(&self, buffer: &Buffer) -> &str {
        self.names.get(Kind::Buffer, &buffer.name)
    }

    pub fn declaration(&self, buffer: &Buffer) -> String {
        let place = if buffer.memory.is_host_visible() { ", ON_HOST" } else { "" };
        let len = whole(&format!("{}_len", buffer.name), buffer.len);
        format!("Buffer<{}> {}({len}{place});\n", type_name(buffer.element), self.name(buffer))
    }

    pub fn allocation(&self, buffer: &Buffer, stream: &str) -> String {
        let name = self.name(buffer);
        let place = format!("&{name}.data, {name}.bytes()");
        match buffer.memory {
            Memory::Device | Memory::Symbol => format!("cudaMalloc({place})"),
            Memory::Pinned => format!("cudaHostAlloc({place}, cudaHostAllocDefault)"),
            Memory::Mapped => format!("cudaHostAlloc({place}, cudaHostAllocMapped)"),
            Memory::Managed => format!("cudaMallocManaged({place})"),
            Memory::Pool => format!("cudaMallocAsync({place}, {stream})"),
            Memory::Pageable => format!("allocate_pageable({name})"),
        }
    }

    pub fn release(&self, buffer: &Buffer, stream: &str) -> String {
        let name = self.name(buffer);
        match buffer.memory {
            Memory::Device | Memory::Managed | Memory::Symbol => format!("observe(cudaFree({name}));\n"),
            Memory::Pinned | Memory::Mapped => format!("observe(cudaFreeHost({name}));\n"),
            Memory::Pool => format!("observe(cudaFreeAsync({name}, {stream}));\n"),
            Memory::Pageable => format!("free_pageable({name});\n"),
        }
    }

    /// For a buffer that no step allocates.
    pub fn preparation(&self, buffer: &Buffer) -> String {
        let name = self.name(buffer);
        let found = match buffer.memory {
            Memory::Symbol if is_ptx(self.job) => {
                format!("observe(ptx_variable(&{name}.data, {}, {name}.bytes()));\n", string_literal(&buffer.name))
            }
            Memory::Symbol => {
                let (global, bytes) = (self.names.global(&buffer.name), buffer.bytes());
                format!(
                    "static_assert(sizeof {global} >= {bytes}, \"the kernel's variable is smaller than the buffer\");\n\
                     observe(cudaGetSymbolAddress((void**)&{name}.data, {global}));\n"
                )
            }
            _ => format!("check({});\n", self.allocation(buffer, "side_stream()")),
        };
        let is_computed = buffer.formula().is_some_and(|formula| formula.mode != Formula::CONSTANT);
        let by_kernel = match buffer.memory {
            Memory::Device | Memory::Pool => true,
            Memory::Pinned | Memory::Mapped => is_computed,
            _ => false,
        };
        // The helper looks at the size again, so variants that differ in it can share their code.
        let mut namesakes = self.subject.variants.iter().flat_map(|variant| &variant.job.buffers);
        let is_large = namesakes.any(|other| other.name == buffer.name && other.bytes() > SMALL_BYTES);
        let fill = self.fill(buffer, by_kernel && is_large);
        found + &fill.map(|fill| format!("check({fill});\n")).unwrap_or_default()
    }

    fn fill(&self, buffer: &Buffer, by_kernel: bool) -> Option<String> {
        let by_kernel = by_kernel && self.may_fill_by_kernel && buffer.formula().is_some();
        let helper = if by_kernel { "fill_large" } else { "fill" };
        Some(format!("{helper}({}, {})", self.name(buffer), formula(buffer)?.1))
    }

    /// Poison matters only where buffers are read, which is after the first pass.
    fn is_filled_after_alloc(&self, buffer: &Buffer) -> bool {
        buffer.fill != Fill::Poison || !self.job.kept.is_empty() || !self.printing_of(buffer).is_empty()
    }

    /// Pool memory exists only in the order of its stream, so a kernel on that stream fills it.
    pub fn is_filled_in_stream_order(&self, buffer: &Buffer) -> bool {
        let is_allocated_by_a_step = buffer.memory == Memory::Pool && self.job.allocates(&buffer.name);
        is_allocated_by_a_step && buffer.formula().is_some() && self.is_filled_after_alloc(buffer)
    }

    pub fn fill_after_alloc(&self, buffer: &Buffer, stream: &str) -> String {
        let is_poison = buffer.fill == Fill::Poison;
        let Some((_, contents)) = formula(buffer).filter(|_| self.is_filled_after_alloc(buffer)) else {
            return String::new();
        };
        let is_large = buffer.memory == Memory::Device && buffer.bytes() > SMALL_BYTES_IN_A_STEP;
        let fill = match self.fill(buffer, is_large).unwrap_or_default() {
            _ if is_poison && self.capture.is_some() => return String::new(),
            _ if self.is_filled_in_stream_order(buffer) => {
                format!("queue_fill({}, {contents}, {stream})", self.name(buffer))
            }
            fill if buffer.memory == Memory::Pool => {
                return format!(
                    "{{\nUntimed untimed;\nobserve(cudaStreamSynchronize({stream}));\nobserve({fill});\n}}\n"
                );
            }
            fill => fill,
        };
        let once = (is_poison && self.is_in_pass).then(|| format!("if (pass == {}) ", self.first_pass()));
        format!("{}observe({fill});\n", once.unwrap_or_default())
    }

    /// Prints what the conditions read of the buffer, unless a step has freed it by then.
    pub fn printing_of(&self, buffer: &Buffer) -> String {
        let is_freed = self.job.all_steps().iter().rev().find_map(|step| match &step.operation {
            Operation::Alloc(name) if *name == buffer.name => Some(false),
            Operation::Free(name) if *name == buffer.name => Some(true),
            _ => None,
        });
        let readings = self.subject.readings.iter().filter_map(|reading| {
            let (variant, rest) = reading.split_once('.').filter(|_| is_freed != Some(true))?;
            match rest.strip_prefix(&buffer.name)? {
                "" => (variant == self.job.variant || buffer.bytes() <= CHEAP_TO_PRINT).then_some(None),
                index => {
                    index.strip_prefix('[')?.strip_suffix(']')?.parse().ok().filter(|at| *at < buffer.len).map(Some)
                }
            }
        });
        let arguments = format!("{}, {}", string_literal(&buffer.name), self.name(buffer));
        let call = |index: Option<u64>| match index {
            None => format!("print_buffer({arguments});\n"),
            Some(index) => format!("print_element({arguments}, {index});\n"),
        };
        readings.collect::<BTreeSet<_>>().into_iter().map(call).collect()
    }
}
