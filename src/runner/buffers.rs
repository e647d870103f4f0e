//! Reads the buffers that a round's workers saved, and reduces them to what conditions take from them.

use crate::case::{Case, Reading};
use crate::expr::{self, Elements, Expr, Scope};
use crate::judge::Readings;
use crate::protocol::{Buffer, Element, Fill, POISON};
use crate::value::{Evaluated, Gap, Number};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

/// Among more integers than this, four bytes of poison could turn up by chance, so eight are needed.
const FEW_ELEMENTS: u64 = 4096;

/// `folders` holds each job's saved buffers.
pub fn reduce(case: &Case, readings: Readings, folders: &[PathBuf]) -> BTreeMap<String, Evaluated> {
    let (scope, mut reduced) = (WithBuffers { readings, folders }, BTreeMap::new());
    let mut pending: Vec<&Expr> = case.exprs().collect();
    while let Some(expr) = pending.pop() {
        if expr.reduces_buffers() {
            reduced.entry(expr.to_string()).or_insert_with(|| expr::evaluate(expr, &scope));
        } else {
            pending.extend(expr.children());
        }
    }
    reduced
}

struct WithBuffers<'a> {
    readings: Readings<'a>,
    folders: &'a [PathBuf],
}

impl Scope for WithBuffers<'_> {
    fn value(&self, name: &str) -> Evaluated {
        self.readings.value(name)
    }

    fn elements(&self, name: &str) -> Evaluated<Rc<dyn Elements>> {
        let Some(Reading::Buffer(variant, buffer)) = Reading::parse(name) else { return self.readings.elements(name) };
        let open = || {
            let (job, folder) = self.readings.jobs.iter().zip(self.folders).find(|(job, _)| job.variant == variant)?;
            let index = job.buffers.iter().position(|known| known.name == buffer)?;
            let file = File::open(folder.join(index.to_string())).ok()?;
            Some(Saved { name: name.into(), buffer: job.buffers[index].clone(), file })
        };
        let gone = || {
            Gap::Unknown(format!(
                "{name} was not there to read after the first pass: it was freed, or the process failed"
            ))
        };
        Ok(Rc::new(open().ok_or_else(gone)?))
    }
}

struct Saved {
    name: String,
    buffer: Buffer,
    file: File,
}

impl Elements for Saved {
    fn len(&self) -> u64 {
        self.buffer.len
    }

    fn element(&self) -> Element {
        self.buffer.element
    }

    fn read(&self, range: Range<u64>) -> Evaluated<Vec<Number>> {
        let (element, size) = (self.buffer.element, self.buffer.element.size());
        let (start, end) =
            (range.start * size / 8 * 8, (range.end * size).next_multiple_of(8).min(self.buffer.bytes()));
        let mut bytes = vec![0; (end - start) as usize];
        let read = (&self.file).seek(SeekFrom::Start(start)).and_then(|_| (&self.file).read_exact(&mut bytes));
        read.map_err(|error| Gap::Fault(format!("cannot read the saved {}: {error}", self.name)))?;
        let wanted = (range.start * size - start) as usize..(range.end * size - start) as usize;
        if let Some(at) = self.first_poison(&bytes, &wanted) {
            return Err(Gap::Fault(format!("nothing wrote {}[{}]", self.name, (start + at as u64) / size)));
        }
        Ok(element.decode_all(&bytes[wanted]))
    }
}

impl Saved {
    /// `bytes` starts at an aligned word. Gives a byte of `wanted` that still holds poison.
    fn first_poison(&self, bytes: &[u8], wanted: &Range<usize>) -> Option<usize> {
        let (element, is_few) = (self.buffer.element, wanted.len() as u64 <= FEW_ELEMENTS * self.buffer.element.size());
        if self.buffer.bytes() < 4 {
            return (self.buffer.fill == Fill::Poison && !bytes.is_empty() && POISON.starts_with(bytes))
                .then_some(wanted.start);
        }
        let width = if element.size() == 8 || !(is_few || element.is_float()) { 8 } else { 4 };
        let word = [POISON, POISON].concat();
        let mut places = memchr::memmem::find_iter(bytes, &POISON)
            .filter(|at| at % width == 0 && bytes[*at..].starts_with(&word[..width]));
        places.find(|at| *at < wanted.end && at + width > wanted.start).map(|at| at.max(wanted.start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::Memory;
    use std::io::Write;

    fn read(element: Element, bytes: &[u8], range: Range<u64>) -> Evaluated<Vec<Number>> {
        let len = bytes.len() as u64 / element.size();
        let buffer = Buffer { name: "out".into(), element, len, memory: Memory::Device, fill: Fill::Poison };
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes).unwrap();
        Saved { name: "main.out".into(), buffer, file }.read(range)
    }

    #[test]
    fn an_element_that_nothing_wrote_is_a_fault() {
        let half_written = [7u32.to_le_bytes(), POISON].concat();
        assert_eq!(read(Element::U32, &half_written, 0..1), Ok(vec![Number::Int(7)]));
        for element in [Element::U32, Element::F32] {
            assert_eq!(read(element, &half_written, 0..2), Err(Gap::Fault("nothing wrote main.out[1]".into())));
        }
        assert_eq!(read(Element::U8, &half_written, 5..6), Err(Gap::Fault("nothing wrote main.out[5]".into())));
        assert!(read(Element::U8, &POISON[..1], 0..1).is_err());
    }

    #[test]
    fn data_that_resembles_poison_is_data() {
        assert!(read(Element::U8, &[0xa5, 0xa5, 0, 0, 0], 0..5).is_ok());
        let many = [&POISON[..], &[0; 40_000]].concat();
        assert!(read(Element::U32, &many, 0..10_001).is_ok());
    }
}
