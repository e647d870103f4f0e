//! Writes one function for the variants whose code differs only in its constants, which become its parameters.

use super::code::{Code, Constant, integer_literal};
use super::input::ExportInput;
use super::names::CppNames;
use super::text::identifiers;
use crate::model::protocol::Job;
use std::collections::BTreeSet;

pub struct FunctionParameter {
    pub name: String,
    /// `None` for a kernel, whose type is deduced.
    cpp_type: Option<&'static str>,
    /// The argument of each variant.
    pub values: Vec<String>,
}

struct ParameterList<'a> {
    parameters: Vec<FunctionParameter>,
    /// The identifiers that the function already uses.
    used: BTreeSet<String>,
    names: &'a CppNames,
}

/// A param of the case, with its value in each variant.
type CaseParam<'a> = (&'a str, Vec<i128>);

/// The function's code and its parameters. `bodies` has one for each job, all of the same shape.
pub fn function(
    name: &str,
    input: &ExportInput,
    jobs: &[&Job],
    bodies: &[Code],
    names: &CppNames,
) -> (String, Vec<FunctionParameter>) {
    let all_text: String = bodies.iter().map(Code::to_string).collect();
    let used = identifiers(&all_text).into_iter().map(String::from).collect();
    let (mut list, params) = (ParameterList { parameters: Vec::new(), used, names }, varying_params(input, jobs));
    let body = Code::merge(bodies, |name, values| {
        let expression = match values.iter().map(|value| value.number()).collect::<Option<Vec<i128>>>() {
            Some(numbers) => list.in_terms_of(&params, &numbers).unwrap_or_else(|| list.add_integer(name, &numbers)),
            None => list.add(name, values[0].cpp_type(), values.iter().copied().map(Constant::literal).collect()),
        };
        Some(values[0].replaced_by(&expression).into())
    });
    (
        format!("{} {{\n{}}}", signature(name, &list.parameters), body.expect("the bodies have one shape")),
        list.parameters,
    )
}

/// The case's integer params in which these variants differ. The function's parameters are named after them.
fn varying_params<'a>(input: &ExportInput<'a>, jobs: &[&Job]) -> Vec<CaseParam<'a>> {
    let values = |name: &'a String| {
        let numbers = jobs.iter().map(|job| input.variant(job)?.params.get(name)?.value.number()?.whole());
        let numbers: Vec<i128> = numbers.collect::<Option<_>>()?;
        numbers.iter().any(|number| *number != numbers[0]).then_some((name.as_str(), numbers))
    };
    input.variant(jobs[0]).into_iter().flat_map(|variant| variant.params.keys()).filter_map(values).collect()
}

fn signature(name: &str, parameters: &[FunctionParameter]) -> String {
    let (mut kernel_types, mut declared) = (Vec::new(), Vec::new());
    for FunctionParameter { name, cpp_type, .. } in parameters {
        let deduced = format!("Kernel{}", "_".repeat(kernel_types.len()));
        // A no-break space keeps a type and its name on one line.
        declared.push(format!("{}\u{a0}{name}", cpp_type.unwrap_or(&deduced)));
        kernel_types.extend(cpp_type.is_none().then(|| format!("class {deduced}")));
    }
    let template =
        if kernel_types.is_empty() { String::new() } else { format!("template <{}>\n", kernel_types.join(", ")) };
    let head = format!("int {name}(");
    let wrapped = textwrap::fill(&declared.join(", "), 115 - head.len().min(60)).replace('\u{a0}', " ");
    format!("{template}{head}{})", wrapped.replace('\n', &format!("\n{}", " ".repeat(head.len()))))
}

impl ParameterList<'_> {
    /// The numbers as one of the case's params, a multiple of one, or the product of two.
    fn in_terms_of(&mut self, params: &[CaseParam], numbers: &[i128]) -> Option<String> {
        let is_product = |left: &[i128], right: &[i128]| {
            numbers.iter().zip(left.iter().zip(right)).all(|(number, (a, b))| a.checked_mul(*b) == Some(*number))
        };
        if let Some((name, values)) = params.iter().find(|(_, values)| values == numbers) {
            return Some(self.add_integer(name, values));
        }
        let params = || params.iter().filter(|(_, values)| values.iter().all(|value| *value > 0));
        for (name, values) in params() {
            let factor = numbers[0] / values[0];
            if factor > 1 && is_product(values, &vec![factor; values.len()]) {
                return Some(format!("{} * {}", integer_literal(factor), self.add_integer(name, values)));
            }
        }
        let mut pairs = params().flat_map(|left| params().map(move |right| (left, right)));
        let (left, right) = pairs.find(|(left, right)| is_product(&left.1, &right.1))?;
        Some(format!("{} * {}", self.add_integer(left.0, &left.1), self.add_integer(right.0, &right.1)))
    }

    fn add_integer(&mut self, name: &str, numbers: &[i128]) -> String {
        let cpp_type = if numbers.iter().any(|number| *number < 0) { "int64_t" } else { "size_t" };
        self.add(name, Some(cpp_type), numbers.iter().copied().map(integer_literal).collect())
    }

    /// Returns the new parameter's name, or that of an earlier one with the same values.
    fn add(&mut self, name: &str, cpp_type: Option<&'static str>, values: Vec<String>) -> String {
        if let Some(same) = self.parameters.iter().find(|old| old.values == values && old.cpp_type == cpp_type) {
            return same.name.clone();
        }
        let name = self.names.unused(name, &self.used);
        self.used.insert(name.clone());
        self.parameters.push(FunctionParameter { name: name.clone(), cpp_type, values });
        name
    }
}
