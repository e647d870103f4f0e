//! A job as the body of a C++ function: prepare, set up, run the passes, print. It follows `worker::execute`.

use super::names::{Kind, Names, is_ptx};
use super::slots::{slot, whole};
use super::text::{identifiers, string_literal};
use super::values::{formula, type_name};
use super::{Refusal, Subject, SubjectVariant};
use crate::model::protocol::{Job, Memory, Operation, Step};
use indexmap::IndexSet;

/// A live fact, with the field of `nvidia-smi --query-gpu` that tells it, or else its heading in `--query`.
const LIVE_FACTS: [(&str, &str, &str); 11] = [
    ("pcie_gen", "pcie.link.gen.current", ""),
    ("pcie_width", "pcie.link.width.current", ""),
    ("pcie_rx", "", "Rx Throughput"),
    ("pcie_tx", "", "Tx Throughput"),
    ("sm_clock", "clocks.sm", ""),
    ("memory_clock", "clocks.mem", ""),
    ("power", "power.draw", ""),
    ("temperature", "temperature.gpu", ""),
    ("power_state", "pstate", ""),
    ("throttle_reasons", "clocks_throttle_reasons.active", ""),
    (
        "throttled",
        "clocks_throttle_reasons.sw_power_cap,clocks_throttle_reasons.sw_thermal_slowdown,clocks_throttle_reasons.hw_slowdown",
        "",
    ),
];

pub struct Writer<'a> {
    pub subject: &'a Subject<'a>,
    pub job: &'a Job,
    pub names: &'a Names,
    /// False where a kernel of ours would load the case's module too early, or might not run on the card.
    pub may_fill_by_kernel: bool,
    pub may_take_enums: bool,
    /// Code for the first step that needs the context, where streams or events must be made just after it.
    pub late_context: Option<String>,
    /// Inside a graph, what stands in for the legacy stream.
    pub capture: Option<&'static str>,
    pub graphs: usize,
    pub is_in_pass: bool,
    pub is_watching: bool,
}

/// The body, with its values marked as slots.
pub fn write(subject: &Subject, variant: &SubjectVariant, names: &Names) -> Result<String, Refusal> {
    let job = variant.job;
    let load = job.all_steps().into_iter().find(|step| matches!(step.operation, Operation::Load(_)) && !is_ptx(job));
    let mut sources = subject.files.paths().filter_map(|path| subject.files.text(path));
    let mut writer = Writer {
        subject,
        job,
        names,
        may_fill_by_kernel: load.is_none() && (is_ptx(job) || !variant.names_architecture),
        may_take_enums: sources.any(|text| text.contains("enum") && identifiers(text).contains("enum")),
        late_context: None,
        capture: None,
        graphs: 0,
        is_in_pass: false,
        is_watching: false,
    };
    if let Some((load, other)) = load.zip(job.all_steps().into_iter().find(|step| writer.needs_own_kernel(step))) {
        return Err(Refusal(format!(
            "in `{}`, the step `{}` cannot be mirrored together with `{}`: it needs a kernel of the program's own, \
             for its hold or its fill, and that would load the case's code ahead of the `load` step",
            job.variant,
            other.describe(),
            load.describe()
        )));
    }
    let sections = [writer.prepare(), writer.steps(&job.setup), writer.passes(), writer.watch(), writer.finish()];
    Ok(sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n"))
}

impl Writer<'_> {
    fn needs_own_kernel(&self, step: &Step) -> bool {
        let is_filled = |name| self.buffer(name).is_some_and(|buffer| self.is_filled_in_stream_order(buffer));
        step.hold || matches!(&step.operation, Operation::Alloc(name) if is_filled(name))
    }

    fn reads(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.subject.readings.iter().any(|reading| reading.split_once('.').is_some_and(|(_, rest)| is_wanted(rest)))
    }

    fn times_driver_init(&self) -> bool {
        self.job.calls_cuda() && self.reads(|name| name == "driver_init")
    }

    fn early_kernels(&self) -> impl Iterator<Item = &String> {
        self.job.module.iter().flat_map(|module| module.kernels.keys()).filter(|name| !self.job.loads(name))
    }

    fn starts_with_context(&self) -> bool {
        let mut early = self.job.buffers.iter().filter(|buffer| !self.job.allocates(&buffer.name));
        early.any(|buffer| buffer.memory != Memory::Pageable) || self.early_kernels().next().is_some()
    }

    fn has_context(&self) -> bool {
        self.starts_with_context() || self.job.all_steps().iter().any(|step| self.needs_context(step))
    }

    fn labels(&self) -> IndexSet<&String> {
        self.job.all_steps().into_iter().filter_map(|step| step.label.as_ref()).collect()
    }

    fn prepare(&mut self) -> String {
        let job = self.job;
        let mut code: String = job.buffers.iter().map(|buffer| self.declaration(buffer)).collect();
        for (name, kernel) in job.module.iter().filter(|_| is_ptx(job)).flat_map(|module| &module.kernels) {
            code += &format!("PtxKernel {} = {{{}}};\n", self.kernel(name), string_literal(&kernel.symbol));
        }
        let streams = job.all_steps().into_iter().flat_map(|step| step.stream.iter().chain(&step.events_on));
        let streams: IndexSet<&str> = streams.map(|stream| self.names.get(Kind::Stream, stream)).collect();
        let is_early = self.starts_with_context();
        code.extend(streams.iter().filter(|_| !is_early).map(|stream| format!("cudaStream_t {stream} = 0;\n")));
        let declared = if is_early { "cudaStream_t " } else { "" };
        let mut with_context: String =
            streams.iter().map(|name| format!("{declared}{name} = new_stream();\n")).collect();
        let events = self.events(&job.setup) + self.events(&job.pass);
        if events > 0 {
            with_context += &format!("create_events({});\n", whole("event_count", events));
        }

        if self.times_driver_init() {
            code += "time_driver_init();\n";
        } else if self.has_context() {
            code += "start_driver();\n";
        }
        if is_early {
            code += &format!("check(cudaFree(nullptr));  // makes the context\n{with_context}");
        }
        code.extend(job.buffers.iter().filter(|one| !job.allocates(&one.name)).map(|buffer| self.preparation(buffer)));
        code.extend(self.early_kernels().map(|name| format!("preload({});\n", self.kernel(name))));
        let aids = self.aids();
        if is_early {
            code += &aids;
        } else if !(with_context.is_empty() && aids.is_empty()) {
            self.late_context = Some(format!(
                "double context_ms = 0;\nif (!has_context) {{\ncontext_ms = create_context();\nUntimed untimed;\n{with_context}{aids}}}\n"
            ));
        }
        code
    }

    fn events(&self, steps: &[Step]) -> u64 {
        let of_step = |step: &Step| match &step.operation {
            Operation::Group { steps, repeat, graph: false, .. } => self.events(steps).saturating_mul(*repeat),
            _ => 0,
        };
        steps.iter().map(|step| of_step(step) + if self.is_timed(step) { 2 } else { 0 }).sum()
    }

    fn holds(&self) -> bool {
        self.job.all_steps().iter().any(|step| step.hold)
    }

    fn aids(&self) -> String {
        let mut code = String::from(if self.holds() { "prepare_holds();\n" } else { "" });
        for buffer in self.job.buffers.iter().filter(|buffer| self.is_filled_in_stream_order(buffer)) {
            let (element, (helper, _)) = (type_name(buffer.element), formula(buffer).unwrap_or_default());
            code += &format!("preload(fill_kernel<{element}, {helper}>);\n");
        }
        code + if self.job.all_steps().iter().any(|step| step.flush_l2) { "prepare_flushes();\n" } else { "" }
    }

    /// The passes of the warm-up have negative numbers.
    pub fn first_pass(&self) -> String {
        slot("int", "first_pass", -i128::from(self.job.warmup))
    }

    fn passes(&mut self) -> String {
        let (job, has_labels) = (self.job, !self.labels().is_empty());
        let (first, samples) = (self.first_pass(), slot("int", "samples", job.samples));
        let mut code = format!("for (int pass = {first}; pass < {samples}; pass++) {{\n");
        code += if has_labels { "warming_up = pass < 0;\n" } else { "" };
        self.is_in_pass = true;
        code += &self.steps(&job.pass);
        self.is_in_pass = false;

        let has_context = self.has_context();
        if has_context {
            code += "\nbool is_sound = observe(cudaDeviceSynchronize());  // the one wait that is not a step\n";
        }
        if has_labels {
            code += &format!("collect_samples({});\n", if has_context { "is_sound" } else { "false" });
        }
        code += if self.holds() { "check_holds(pass >= 0);\n" } else { "" };
        code += if has_context { "if (!is_sound) break;\n" } else { "" };
        let mut after_first: String = job.buffers.iter().map(|buffer| self.printing_of(buffer)).collect();
        if job.warmup + job.samples > 1 && self.reads(|name| name == "stdout" || name.ends_with(".stdout")) {
            after_first += "mark_first_pass();\n";
        }
        if !after_first.is_empty() {
            code += &format!("if (pass == {first}) {{\n{after_first}}}\n");
        }
        code + "}\n"
    }

    /// Each watched step is repeated alone, so its buffers must outlive the pass.
    fn watch(&mut self) -> String {
        let steps = self.job.all_steps();
        let frees = steps.iter().any(|step| matches!(step.operation, Operation::Free(_)));
        self.is_watching = true;
        let mut code = String::new();
        for (label, facts) in &self.job.watched {
            let Some(step) = steps.iter().find(|step| step.label.as_ref() == Some(label)) else { continue };
            let mut asked = Vec::new();
            for fact in facts {
                let reading = string_literal(&format!("{label}.gpu.{fact}"));
                match LIVE_FACTS.iter().find(|(known, ..)| known == fact && !frees) {
                    Some((_, query, heading)) => asked.push(format!("{{{reading}, \"{query}\", \"{heading}\"}},\n")),
                    None => code += &format!("print({reading}, \"left out: the step cannot be repeated alone\");\n"),
                }
            }
            if !asked.is_empty() {
                let body = self.steps(std::slice::from_ref(step));
                code += &format!(
                    "if (failures == 0) {{\nWatch watch(std::vector<Watch::Fact>{{\n{}}});\nwhile (watch.is_reading()) {{\n{body}}}\n}}\n",
                    asked.concat()
                );
            }
        }
        code
    }

    fn finish(&self) -> String {
        let labels: Vec<String> = self.labels().into_iter().map(|label| string_literal(label)).collect();
        let has_samples = !labels.is_empty() || self.times_driver_init();
        let mut code = String::from(if has_samples { "print_samples();\n" } else { "" });
        code += "print(\"error\", \"none\");  // unless one was printed\n";
        if !labels.is_empty() {
            code += &format!("print_no_error({{{}}});\n", labels.join(", "));
        }
        let programs = self.job.all_steps().into_iter().filter(|step| matches!(step.operation, Operation::Run(_)));
        for label in programs.filter_map(|step| step.label.as_ref()).collect::<IndexSet<_>>() {
            code += &format!("print({}, \"0\");\n", string_literal(&format!("{label}.exit_code")));
        }
        code + if self.has_context() { "print_card();\n" } else { "" } + "return 0;\n"
    }
}
