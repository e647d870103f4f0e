//! Numbers, addresses, arguments and fills as C++ expressions.

use super::experiment::Writer;
use super::names::Kind;
use super::slots::{OFFSET, integer_literal, slot, whole};
use super::text::string_literal;
use crate::model::protocol::{Address, Argument, Buffer, Element, Fill, Parameter, Shape};
use crate::model::value::Number;

pub fn type_name(element: Element) -> String {
    element.spec().cpp_type.into()
}

fn literal(element: Element, number: Number) -> String {
    let float = number.as_f64();
    match element.float() {
        None => integer_literal(number.whole().unwrap_or_default()),
        _ if float.is_nan() => "NAN".into(),
        _ if float.is_infinite() => if float < 0.0 { "-INFINITY" } else { "INFINITY" }.into(),
        Some(_) if element == Element::F32 => format!("{:?}f", float as f32),
        Some(_) => format!("{float:?}"),
    }
}

/// The type of the helper that computes the buffer's fill, and its value. `None` for a buffer that is left alone.
pub fn formula(buffer: &Buffer) -> Option<(String, String)> {
    let element = buffer.element;
    let typed = |helper: &str| format!("{helper}<{}>", type_name(element));
    let list = |element, numbers: &[Number]| {
        numbers.iter().map(|number| literal(element, *number)).collect::<Vec<_>>().join(", ")
    };
    let (helper, fields) = match &buffer.fill {
        Fill::Untouched => return None,
        Fill::Poison => ("Poison".into(), String::new()),
        Fill::Ramp => ("Ramp".into(), String::new()),
        Fill::Values(values) if values.len() == 1 => {
            (typed("Constant"), slot(&type_name(element), &format!("{}_fill", buffer.name), list(element, values)))
        }
        Fill::Values(values) => {
            (typed("Repeat"), format!("std::vector<{}>{{{}}}", type_name(element), list(element, values)))
        }
        Fill::Random { seed, low, high } if element.is_float() => {
            ("RandomReals".into(), format!("{seed:#x}, {}", list(Element::F64, &[*low, *high])))
        }
        Fill::Random { seed, low, high } => {
            (typed("RandomIntegers"), format!("{seed:#x}, {}", list(element, &[*low, *high])))
        }
        Fill::File(path) => {
            return Some((typed("Repeat"), format!("{}({})", typed("from_file"), string_literal(path))));
        }
    };
    Some((helper.clone(), format!("{helper}{{{fields}}}")))
}

pub fn dimensions(role: &str, sizes: [u32; 3]) -> String {
    let count = sizes.iter().rposition(|size| *size != 1).map_or(1, |last| last + 1);
    let axes = sizes[..count].iter().zip(["_x", "_y", "_z"]).map(|(size, axis)| whole(&format!("{role}{axis}"), *size));
    if count == 1 { whole(role, sizes[0]) } else { format!("dim3({})", axes.collect::<Vec<_>>().join(", ")) }
}

impl Writer<'_> {
    pub fn address(&self, Address { buffer, offset }: &Address) -> String {
        let (name, role) = (self.names.get(Kind::Buffer, buffer), format!("{buffer}_offset"));
        let size = self.buffer(buffer).map_or(1, |buffer| buffer.element.size()) as i64;
        match offset % size {
            0 => format!("{name}{}", slot(OFFSET, &role, offset / size)),
            _ => format!("{name}.at_byte({})", whole(&role, *offset)),
        }
    }

    /// For `<<<>>>`, where the compiler converts each argument. A field has no `role`: braces allow no narrowing.
    pub fn argument(&self, argument: &Argument, parameter: &Parameter, role: Option<&str>) -> String {
        let marked = |kind: &str, value: String| role.map_or(value.clone(), |role| slot(kind, role, &value));
        match (argument, &parameter.shape) {
            (Argument::Null, _) => "nullptr".into(),
            (Argument::Pointer(address), _) => self.address(address),
            (Argument::Scalar(_, number), Shape::Bool) => marked("bool", (number.as_f64() != 0.0).to_string()),
            (Argument::Scalar(element, number), Shape::Half | Shape::BrainFloat) => {
                let [low, high, ..] = element.bits(*number).to_le_bytes();
                format!("Bytes<2>{{{{{low:#x}, {high:#x}}}}}")
            }
            (Argument::Scalar(element, number), _) if element.is_float() => {
                marked(&type_name(*element), literal(*element, *number))
            }
            (Argument::Scalar(element, number), _) => {
                let value = role.zip(number.whole()).map_or(literal(*element, *number), |(role, n)| whole(role, n));
                // A signature does not tell an enum from an integer.
                if self.may_take_enums { format!("Integer{{uint64_t({value})}}") } else { value }
            }
            (Argument::Fields { size, fields }, Shape::Opaque | Shape::Half | Shape::BrainFloat) => {
                bytes(*size, fields)
            }
            (Argument::Fields { fields, .. }, shape) => {
                let field = |(at, (_, field)): (usize, &(u64, Argument))| match shape {
                    Shape::Struct(parts) => self.argument(field, parts.get(at).unwrap_or(parameter), None),
                    Shape::Array(part, _) => self.argument(field, part, None),
                    _ => self.argument(field, parameter, None),
                };
                format!("{{{}}}", fields.iter().enumerate().map(field).collect::<Vec<_>>().join(", "))
            }
        }
    }

    /// For a kernel in PTX, where nothing converts an argument.
    pub fn exact_argument(&self, argument: &Argument) -> String {
        match argument {
            Argument::Null => "(void*)0".into(),
            Argument::Pointer(address) => format!("({}).data", self.address(address)),
            Argument::Scalar(element, number) => format!("{}({})", type_name(*element), literal(*element, *number)),
            Argument::Fields { size, fields } => bytes(*size, fields),
        }
    }
}

fn bytes(size: u64, fields: &[(u64, Argument)]) -> String {
    let byte = |(_, field): &(u64, Argument)| match field {
        Argument::Scalar(element, number) => (element.bits(*number) as u8).to_string(),
        _ => "0".into(),
    };
    format!("Bytes<{size}>{{{{{}}}}}", fields.iter().map(byte).collect::<Vec<_>>().join(", "))
}
