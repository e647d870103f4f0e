//! The text of a case that launches kernels.

use super::arguments::Arguments;
use super::sizes::{Habits, Sizes};
use super::types::{self, Named};
use super::yaml_word;
use crate::model::protocol::Parameter;
use indexmap::IndexSet;

#[derive(Clone)]
pub struct Launch {
    /// With its namespace, and a template's arguments.
    pub kernel: String,
    pub parameters: Vec<Named>,
    pub habits: Habits,
}

impl Launch {
    pub fn corrected(self, compiled: &[Parameter]) -> Self {
        Self { parameters: types::corrected(&self.parameters, compiled), ..self }
    }

    /// A name for its step that no other has.
    fn label(&self, taken: &IndexSet<String>) -> String {
        let plain = self.kernel.split('<').next().and_then(|name| name.rsplit(':').next()).unwrap_or_default();
        let is_fit = crate::case::expr::is_name(plain) && !plain.starts_with("_Z") && !taken.contains(plain);
        if is_fit { plain.into() } else { format!("kernel_{}", taken.len() + 1) }
    }
}

pub fn case(file: &str, launches: &[Launch]) -> String {
    let Sizes { n, items } = Sizes::for_all(launches);
    let block = launches.first().map_or(1, |first| first.habits.edge(n));
    let (mut arguments, mut labels, mut steps) = (Arguments::default(), IndexSet::new(), String::new());
    for launch in launches {
        let (edge, label) = (launch.habits.edge(n), launch.label(&labels));
        let [grid, block] = launch.habits.geometry(&if edge == block { "block".into() } else { edge.to_string() });
        let shared = if launch.habits.shares_by_launch { "    shared: 16 KiB\n" } else { "" };
        let args = arguments.of_launch(&launch.parameters);
        let names: Vec<&str> = launch.parameters.iter().map(|parameter| &*parameter.name).collect();
        let remark = match arguments.open.join(", ") {
            open if !open.is_empty() => format!(" # TODO no value could be guessed for {open}"),
            _ if names.concat().is_empty() || args == format!("[{}]", names.join(", ")) => String::new(),
            _ => format!(" # {}", names.join(", ")),
        };
        let kernel = yaml_word(&launch.kernel);
        steps += &format!(
            "  - launch: {kernel}\n    grid: {grid}\n    block: {block}\n{shared}    args: {args}{remark}\n    as: {label}\n"
        );
        labels.insert(label);
    }
    let buffers: String = arguments.buffers.iter().map(|(name, buffer)| format!("  {name}: {buffer}\n")).collect();
    let buffers = if buffers.is_empty() { buffers } else { format!("buffers:\n{buffers}") };
    let (file, first) = (yaml_word(file), labels.first().map_or("", String::as_str));
    format!(
        "\
kernel: {file}
params: {{ n: {n}, items: {items}, block: {block} }} # TODO these sizes and the args are guesses
{buffers}steps:
{steps}variants: # TODO make the two differ, as in {{ flags: [-G] }} or {{ params: {{ block: 32 }} }}
  trigger: {{}}
  control: {{}}

figures:
  trigger_time: trigger.{first}.time
  control_time: control.{first}.time
  slowdown: trigger_time / control_time
symptom:
  - TODO # when does the problem show? For example: slowdown > 3
expected: reproduced
"
    )
}
