//! Writes one function for the variants whose code differs only in its values, which become its parameters.

use super::SubjectVariant;
use super::names::Names;
use super::slots::{Form, KERNEL, Slot, integer_literal};
use super::text::identifiers;

/// One value for each variant of the function.
struct Parameter {
    name: String,
    /// `None` for a kernel, whose type is deduced.
    type_name: Option<String>,
    values: Vec<String>,
}

pub struct Function {
    pub code: String,
    pub parameter_names: Vec<String>,
    /// For each variant, in the order given.
    pub arguments: Vec<Vec<String>>,
}

struct Parameters<'a> {
    list: Vec<Parameter>,
    /// The case's own params in which these variants differ.
    of_case: Vec<(&'a str, Vec<i128>)>,
    is_used: &'a dyn Fn(&str) -> bool,
    names: &'a Names,
}

/// The forms are all alike.
pub fn function(name: &str, members: &[(&SubjectVariant, &Form)], names: &Names) -> Function {
    let (first, form) = members[0];
    let texts: Vec<String> = members.iter().map(|(_, form)| form.with(form.slots.iter().map(Slot::literal))).collect();
    let used: Vec<_> = texts.iter().map(|text| identifiers(text)).collect();
    let of_case = first.numbers.keys().filter_map(|name| {
        let numbers: Vec<i128> =
            members.iter().map(|(one, _)| one.numbers.get(name).copied()).collect::<Option<_>>()?;
        numbers.iter().any(|number| *number != numbers[0]).then_some((*name, numbers))
    });
    let is_used = |name: &str| used.iter().any(|used| used.contains(name));
    let mut parameters = Parameters { list: Vec::new(), of_case: of_case.collect(), is_used: &is_used, names };
    let body = form.with((0..form.slots.len()).map(|at| {
        let column: Vec<Slot> = members.iter().map(|(_, form)| form.slots[at]).collect();
        column[0].holding(&parameters.expression(&column))
    }));

    let (mut kernel_types, mut declared) = (Vec::new(), Vec::new());
    for Parameter { name, type_name, .. } in &parameters.list {
        let deduced = format!("Kernel{}", "_".repeat(kernel_types.len()));
        declared.push(format!("{} {name}", type_name.as_ref().unwrap_or(&deduced)));
        kernel_types.extend(type_name.is_none().then(|| format!("class {deduced}")));
    }
    let template =
        if kernel_types.is_empty() { String::new() } else { format!("template <{}>\n", kernel_types.join(", ")) };
    let head = format!("int {name}(");
    let glued = declared.iter().map(|one| one.replace(' ', "\u{a0}")).collect::<Vec<_>>().join(", ");
    let wrapped = textwrap::fill(&glued, 115 - head.len().min(60)).replace('\u{a0}', " ");
    let wrapped = wrapped.replace('\n', &format!("\n{}", " ".repeat(head.len())));
    Function {
        code: format!("{template}{head}{wrapped}) {{\n{body}}}"),
        parameter_names: parameters.list.iter().map(|parameter| parameter.name.clone()).collect(),
        arguments: (0..members.len())
            .map(|at| parameters.list.iter().map(|one| one.values[at].clone()).collect())
            .collect(),
    }
}

impl Parameters<'_> {
    /// What stands for a slot that has these values in the variants.
    fn expression(&mut self, column: &[Slot]) -> String {
        let first = column[0];
        if column.iter().all(|slot| slot.value == first.value) {
            return first.literal();
        }
        match column.iter().map(Slot::number).collect::<Option<Vec<i128>>>() {
            Some(numbers) => self.in_terms_of_case(&numbers).unwrap_or_else(|| self.number(first.role, numbers)),
            None => {
                let type_name = (first.kind != KERNEL).then(|| first.kind.into());
                let values = column.iter().map(Slot::literal).collect();
                self.add(Parameter { name: first.role.into(), type_name, values })
            }
        }
    }

    /// As one of the case's params, a multiple of one, or the product of two.
    fn in_terms_of_case(&mut self, numbers: &[i128]) -> Option<String> {
        let params = self.of_case.clone();
        let is_product = |left: &[i128], right: &[i128]| {
            numbers.iter().zip(left.iter().zip(right)).all(|(number, (a, b))| a.checked_mul(*b) == Some(*number))
        };
        if let Some((name, values)) = params.iter().find(|(_, values)| values == numbers) {
            return Some(self.number(name, values.clone()));
        }
        let params = || params.iter().filter(|(_, values)| values.iter().all(|value| *value > 0));
        for (name, values) in params() {
            let factor = numbers[0] / values[0];
            if factor > 1 && is_product(values, &vec![factor; values.len()]) {
                return Some(format!("{} * {}", integer_literal(factor), self.number(name, values.clone())));
            }
        }
        let mut pairs = params().flat_map(|left| params().map(move |right| (left, right)));
        let (left, right) = pairs.find(|(left, right)| is_product(&left.1, &right.1))?;
        Some(format!("{} * {}", self.number(left.0, left.1.clone()), self.number(right.0, right.1.clone())))
    }

    fn number(&mut self, name: &str, numbers: Vec<i128>) -> String {
        let type_name = if numbers.iter().any(|number| *number < 0) { "int64_t" } else { "size_t" };
        let values = numbers.iter().copied().map(integer_literal).collect();
        self.add(Parameter { name: name.into(), type_name: Some(type_name.into()), values })
    }

    /// Gives its name, or that of one with the same values.
    fn add(&mut self, mut new: Parameter) -> String {
        let is_same = |old: &&Parameter| old.values == new.values && old.type_name == new.type_name;
        if let Some(old) = self.list.iter().find(is_same) {
            return old.name.clone();
        }
        new.name =
            self.names.free(&new.name, |name| (self.is_used)(name) || self.list.iter().any(|old| old.name == name));
        let name = new.name.clone();
        self.list.push(new);
        name
    }
}
