//! One step as C++: its aids, its clock and its call, in the worker's order.

use super::experiment::Writer;
use super::names::{Kind, is_ptx};
use super::slots::{KERNEL, rolled, slot, whole};
use super::text::{string_literal, string_with_tmp};
use super::values::dimensions;
use crate::model::protocol::{Launch, Memory, Operation, Setting, Step};
use indexmap::IndexSet;

impl Writer<'_> {
    pub fn is_timed(&self, step: &Step) -> bool {
        step.label.as_ref().is_some_and(|label| self.job.timed.contains(label))
    }

    pub fn needs_context(&self, step: &Step) -> bool {
        let is_on_host = match &step.operation {
            Operation::Alloc(name) | Operation::Free(name) => {
                self.buffer(name).is_some_and(|buffer| buffer.memory == Memory::Pageable)
            }
            Operation::Sha256 { .. } | Operation::Run(_) | Operation::Group { graph: false, .. } => true,
            _ => false,
        };
        !is_on_host || self.is_timed(step) || step.hold || step.flush_l2
    }

    fn stream(&self, name: &Option<String>) -> String {
        name.as_ref().map_or(self.capture.unwrap_or("0"), |name| self.names.get(Kind::Stream, name)).into()
    }

    pub fn kernel(&self, name: &str) -> String {
        match is_ptx(self.job) {
            true => self.names.get(Kind::PtxKernel, name).into(),
            false => slot(KERNEL, "kernel", self.names.global(name)),
        }
    }

    pub fn steps(&mut self, steps: &[Step]) -> String {
        rolled(&steps.iter().map(|step| self.step(step)).collect::<Vec<_>>())
    }

    fn step(&mut self, step: &Step) -> String {
        let stream = self.stream(&step.stream);
        let late_context = if self.needs_context(step) { self.late_context.take() } else { None };
        let mut opening = late_context.clone().unwrap_or_default();
        let (capture, call) = match &step.operation {
            Operation::Group { steps, repeat, graph: true, .. } => self.graph(step, steps, *repeat),
            _ => (String::new(), self.call(step, &stream)),
        };
        opening += &capture;
        if step.flush_l2 {
            opening += &format!("flush_l2({stream});\n");
        }
        if step.hold && !self.is_watching {
            opening += &format!("Hold hold({stream});\n");
        }
        if let Some(clock) = self.clock(step) {
            opening += &clock;
            opening += late_context.map_or("", |_| "step.charge(context_ms);\n");
        }
        let fill = match &step.operation {
            Operation::Alloc(name) => self.buffer(name).map(|buffer| self.fill_after_alloc(buffer, &stream)),
            _ => None,
        };
        (if opening.is_empty() { call } else { format!("{{\n{opening}{call}}}\n") }) + &fill.unwrap_or_default()
    }

    fn clock(&self, step: &Step) -> Option<String> {
        let label = step.label.as_ref().filter(|_| self.capture.is_none() && !self.is_watching)?;
        let bytes = step.bytes.map(|bytes| format!(", {}", whole(&format!("{label}_bytes"), bytes)));
        let rest = match &step.operation {
            _ if self.is_timed(step) => {
                format!(", Events{{{}}}{}", self.stream(&step.events_on), bytes.unwrap_or_default())
            }
            Operation::Sha256 { .. } => bytes.unwrap_or(", size_t(0)".into()),
            _ => String::new(),
        };
        Some(format!("Step step({}{rest});\n", string_literal(label)))
    }

    fn call(&mut self, step: &Step, stream: &str) -> String {
        let call = match &step.operation {
            Operation::Launch(launch) => return self.launch(step, launch, stream),
            Operation::Copy { from, to, bytes } => {
                let (to, from, bytes) = (self.address(to), self.address(from), whole("copy_bytes", *bytes));
                format!("cudaMemcpyAsync({to}, {from}, {bytes}, cudaMemcpyDefault, {stream})")
            }
            Operation::SyncDevice => "cudaDeviceSynchronize()".into(),
            Operation::SyncStream => format!("cudaStreamSynchronize({stream})"),
            Operation::Alloc(name) => {
                self.buffer(name).map(|buffer| self.allocation(buffer, stream)).unwrap_or_default()
            }
            Operation::Free(name) => {
                return self.buffer(name).map(|buffer| self.release(buffer, stream)).unwrap_or_default();
            }
            Operation::Load(kernel) => format!("load({})", self.kernel(kernel)),
            Operation::Set { setting, value, kernel } => {
                self.set(*setting, *value, kernel.as_deref().unwrap_or_default())
            }
            Operation::Sha256 { from, to, bytes, pieces } => {
                let (bytes, pieces) = (whole("message_bytes", *bytes), whole("pieces", *pieces));
                format!("hash_on_host({}, {bytes}, {pieces}, {})", self.address(from), self.address(to))
            }
            Operation::Group { steps, repeat, .. } => return self.repeated(steps, *repeat),
            Operation::Run(_) if self.is_watching => return String::new(),
            Operation::Run(argv) => {
                let reading = step.label.as_ref().map_or("exit_code".into(), |label| format!("{label}.exit_code"));
                let words: Vec<String> = argv.iter().map(|word| string_with_tmp(word)).collect();
                return format!("run_program({}, {{{}}});\n", string_literal(&reading), words.join(", "));
            }
        };
        format!("observe({call});\n")
    }

    fn repeated(&mut self, steps: &[Step], repeat: u64) -> String {
        let body = self.steps(steps);
        match repeat {
            1 => body,
            _ => format!("for (size_t turn = 0; turn < {}; turn++) {{\n{body}}}\n", whole("repeat", repeat)),
        }
    }

    fn launch(&self, step: &Step, launch: &Launch, stream: &str) -> String {
        let kernel = self.kernel(&launch.kernel);
        let mut shape = vec![dimensions("grid", launch.grid), dimensions("block", launch.block)];
        shape.extend([whole("shared", launch.shared), stream.into()]);
        if is_ptx(self.job) {
            shape.extend(launch.args.iter().map(|argument| self.exact_argument(argument)));
            return format!("observe({kernel}.launch({}));\n", shape.join(", "));
        }
        if stream == "0" {
            shape.truncate(if launch.shared == 0 { 2 } else { 3 });
        }
        let info = self.job.module.as_ref().and_then(|module| module.kernels.get(&launch.kernel));
        let typed = launch.args.iter().zip(info.map_or(&[][..], |info| &info.parameters)).zip(1..);
        let arguments = typed.map(|((argument, parameter), position)| {
            let role = format!("{}_arg{position}", step.label.as_deref().unwrap_or("launch"));
            self.argument(argument, parameter, Some(&role))
        });
        let arguments = arguments.collect::<Vec<_>>().join(", ");
        format!("{kernel}<<<{}>>>({arguments});\nobserve(cudaGetLastError());\n", shape.join(", "))
    }

    fn set(&self, setting: Setting, value: u64, kernel: &str) -> String {
        let value = whole(&setting.to_string(), value);
        match setting {
            Setting::StackSize => format!("cudaDeviceSetLimit(cudaLimitStackSize, {value})"),
            Setting::PrintfFifoSize => format!("cudaDeviceSetLimit(cudaLimitPrintfFifoSize, {value})"),
            Setting::MallocHeapSize => format!("cudaDeviceSetLimit(cudaLimitMallocHeapSize, {value})"),
            Setting::PoolReleaseThreshold => format!("set_pool_release_threshold({value})"),
            Setting::MaxDynamicSharedSize => format!(
                "cudaFuncSetAttribute((const void*){}, cudaFuncAttributeMaxDynamicSharedMemorySize, {value})",
                self.kernel(kernel)
            ),
        }
    }

    /// The code that captures the graph, and the code that launches it.
    fn graph(&mut self, group: &Step, steps: &[Step], repeat: u64) -> (String, String) {
        self.graphs += 1;
        let (graph, stream) = (format!("graph_{}", self.graphs), self.stream(&group.stream));
        let inner = Step::flatten(steps);
        let is_made_inside = |name: &String| inner.iter().any(|step| step.operation == Operation::Alloc(name.clone()));
        let buffers = self.job.buffers.iter().map(|buffer| &buffer.name);
        let moving = buffers.filter(|name| self.job.allocates(name) && !is_made_inside(name));
        let moving: Vec<String> = moving.map(|name| format!("{}.data", self.names.get(Kind::Buffer, name))).collect();
        let moving = if moving.is_empty() { String::new() } else { format!("{{{}}}", moving.join(", ")) };

        self.capture = Some("capture");
        let origin = self.stream(&group.stream);
        let used: IndexSet<String> = [group].iter().chain(&inner).map(|step| self.stream(&step.stream)).collect();
        let mut code = format!("static Graph {graph};\nif ({graph}.needs_capture({moving})) {{\nUntimed untimed;\n");
        if used.contains("capture") {
            code += "cudaStream_t capture = new_stream();  // the legacy stream cannot be captured\n";
        }
        code += &format!("observe(cudaStreamBeginCapture({origin}, cudaStreamCaptureModeGlobal));\n");
        code.extend(used.iter().skip(1).map(|branch| format!("follow({origin}, {branch});\n")));
        code += &self.repeated(steps, repeat);
        code.extend(used.iter().skip(1).map(|branch| format!("follow({branch}, {origin});\n")));
        self.capture = None;
        (
            format!("{code}{graph}.end_capture({origin});\n}}\n"),
            format!("observe(cudaGraphLaunch({graph}.executable, {stream}));\n"),
        )
    }
}
