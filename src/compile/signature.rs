//! Learns a kernel's parameter types from the compiler itself; `signature.h` has the C++ half.

use crate::model::protocol::{Element, Parameter, Shape};
use std::collections::BTreeSet;
use std::fmt::Write;

const MAX_FIELDS: usize = 32;
/// Which classes have their fields listed. That fails to compile for private fields or a base, so each try asks less.
const INSPECT_CLASS_IF: [&str; 3] = ["true", "__is_aggregate(T)", "false"];

pub fn sources(kernels: &str) -> impl Iterator<Item = String> {
    let header = include_str!("signature.h").replace("GPU_REPRO_FIELD_COUNTS", &field_counts());
    let header = header.replace("GPU_REPRO_MOST_FIELDS", &MAX_FIELDS.to_string());
    let header_for = move |condition| with_macros_undefined(&header.replace("GPU_REPRO_OPENS(T)", condition));
    INSPECT_CLASS_IF.into_iter().map(move |condition| format!("{kernels}\n\n{}", header_for(condition)))
}

/// The author's `#define T float` must not reach into our code.
fn with_macros_undefined(code: &str) -> String {
    let lines = code.lines().filter(|line| !line.starts_with("//"));
    let words = lines.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    let names: BTreeSet<&str> = words.filter(|word| word.starts_with(char::is_alphabetic)).collect();
    names.iter().map(|name| format!("#undef {name}\n")).collect::<String>() + code
}

/// C++17's structured bindings need the count of fields written out, so there is a helper for each count.
fn field_counts() -> String {
    let mut text = String::new();
    for count in 1..=MAX_FIELDS {
        let listed = |item: fn(usize) -> String| (0..count).map(item).collect::<Vec<_>>().join(", ");
        let (braces, names, types) =
            (listed(|_| "{}".into()), listed(|at| format!("field{at}")), listed(|at| format!("decltype(field{at})")));
        _ = writeln!(
            text,
            "template <class T> struct Takes<T, {count}, Void<decltype(T{{{braces}}})>> {{ static constexpr bool value = true; }};\n\
             template <class T> __device__ auto open{count}(T& whole) {{ auto& [{names}] = whole; return WithFields<T, {types}>{{}}; }}\n\
             template <class T> struct Fields<T, {count}> {{ using Type = decltype(open{count}(*(T*)1)); }};"
        );
    }
    text
}

pub fn name_expression(kernel: &str) -> String {
    format!("&gpu_repro_types::signature<decltype(gpu_repro_types::parameters(&{kernel}))>")
}

/// In a mangled name, the `unsigned long long` 8 is `Ly8E`.
pub fn decode(lowered: &str) -> Option<Vec<Parameter>> {
    let numbers: Option<Vec<u64>> =
        lowered.split("Ly").skip(1).map(|rest| rest.split('E').next()?.parse().ok()).collect();
    let mut numbers = numbers?.into_iter();
    let mut parameters = Vec::new();
    while numbers.len() > 0 {
        parameters.push(parameter(&mut numbers)?);
    }
    Some(parameters)
}

fn parameter(numbers: &mut impl Iterator<Item = u64>) -> Option<Parameter> {
    let (kind, size, align) = (numbers.next()?, numbers.next()?, numbers.next()?);
    let shape = match (kind, size) {
        (1 | 2, _) => Element::integer(size, kind == 2).map_or(Shape::Opaque, Shape::Scalar),
        (3, 4) => Shape::Scalar(Element::F32),
        (3, 8) => Shape::Scalar(Element::F64),
        (4, _) => Shape::Bool,
        (5, _) => Shape::Pointer,
        (6, _) => {
            let len = numbers.next()?;
            Shape::Array(parameter(numbers)?.into(), len)
        }
        (7, _) => {
            let fields = (0..numbers.next()?).map(|_| parameter(numbers)).collect::<Option<Vec<_>>>()?;
            // Packing and bit fields lay a struct out otherwise, and show in its size.
            let is_plain = Parameter::offsets(&fields).1.next_multiple_of(align.max(1)) == size;
            if is_plain && fields.iter().all(|field| field.align <= align) {
                Shape::Struct(fields)
            } else {
                Shape::Opaque
            }
        }
        (8, _) => Shape::Half,
        (9, _) => Shape::BrainFloat,
        _ => Shape::Opaque,
    };
    Some(Parameter { size, align, shape })
}
