//! The names by which conditions read what a variant did.

use crate::case::expr::{Expr, Function, Node, ReadingClass};
use crate::model::protocol::{Word, words};
use crate::model::unit::Unit;
use crate::model::value::Kind;

words! {
    StepReading {
        Time = "time", Wall = "wall", Rate = "rate", Error = "error",
        Registers = "registers", LocalBytes = "local_bytes", SpillBytes = "spill_bytes",
        ExitCode = "exit_code", Stdout = "stdout", Stderr = "stderr",
    }
}

words! {
    VariantReading { Stdout = "stdout", Stderr = "stderr", Ending = "ending", Error = "error", DriverInit = "driver_init" }
}

/// The first field is the variant's name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading<'a> {
    Variant(&'a str, VariantReading),
    Buffer(&'a str, &'a str),
    Step(&'a str, &'a str, StepReading),
    /// Step and fact.
    Live(&'a str, &'a str, &'a str),
}

impl<'a> Reading<'a> {
    /// `None` for a machine's fact, or a name of no known form.
    pub fn parse(name: &'a str) -> Option<Self> {
        Some(match name.split('.').collect::<Vec<_>>()[..] {
            ["gpu" | "host" | "compiler", ..] => return None,
            [variant, last] => {
                VariantReading::from_word(last).map_or(Self::Buffer(variant, last), |what| Self::Variant(variant, what))
            }
            [variant, step, what] => Self::Step(variant, step, StepReading::from_word(what)?),
            [variant, step, "gpu", fact] => Self::Live(variant, step, fact),
            _ => return None,
        })
    }

    pub fn variant(self) -> &'a str {
        let (Self::Variant(name, _) | Self::Buffer(name, _) | Self::Step(name, ..) | Self::Live(name, ..)) = self;
        name
    }

    pub fn is_series(self) -> bool {
        match self {
            Self::Step(_, _, what) => what.sort().0 == ReadingClass::Series,
            Self::Variant(_, what) => what.sort().0 == ReadingClass::Series,
            Self::Buffer(..) | Self::Live(..) => false,
        }
    }
}

/// Whether the expression takes a number from what a `run` step printed, which is often a time.
pub fn reads_a_programs_number(expr: &Expr) -> bool {
    let numbers = expr.walk().into_iter().filter(|part| matches!(part.node, Node::Call(Function::Number, _)));
    numbers.flat_map(Expr::readings).any(|(name, _)| matches!(Reading::parse(name), Some(Reading::Step(..))))
}

impl StepReading {
    /// For a reading that is a series.
    pub fn samples(self, step: &crate::model::protocol::StepReadings) -> Vec<f64> {
        match self {
            Self::Wall => step.wall.clone(),
            Self::Time => step.time.clone(),
            _ => step.rates(),
        }
    }

    pub fn sort(self) -> (ReadingClass, Kind) {
        match self {
            Self::Time | Self::Wall => (ReadingClass::Series, Kind::Number(Unit::SECONDS)),
            Self::Rate => (ReadingClass::Series, Kind::Number(Unit::RATE)),
            Self::Error => (ReadingClass::Exact, Kind::Error),
            Self::Registers => (ReadingClass::Compiled, Kind::PLAIN),
            Self::LocalBytes | Self::SpillBytes => (ReadingClass::Compiled, Kind::Number(Unit::BYTES)),
            Self::ExitCode => (ReadingClass::Exact, Kind::PLAIN),
            Self::Stdout | Self::Stderr => (ReadingClass::Exact, Kind::Text),
        }
    }
}

impl VariantReading {
    pub fn sort(self) -> (ReadingClass, Kind) {
        match self {
            Self::Stdout | Self::Stderr => (ReadingClass::Exact, Kind::Text),
            Self::Ending => (ReadingClass::Exact, Kind::Ending),
            Self::Error => (ReadingClass::Exact, Kind::Error),
            Self::DriverInit => (ReadingClass::Series, Kind::Number(Unit::SECONDS)),
        }
    }

    pub fn is_reserved(name: &str) -> bool {
        Self::from_word(name).is_some()
    }
}
