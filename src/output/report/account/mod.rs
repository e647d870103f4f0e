//! What is said of one case, from one run or several. HTML and Markdown render the same account.

mod content;
mod experiment;
mod findings;
mod overview;
mod samples;
mod setting;

pub use content::{Block, Document, Line, Part, Span, code, text};
pub use overview::Overview;
pub use samples::{Plot, Series};

use crate::case::Case;
use crate::judge::{Outcome, Round};
use crate::model::machine::differences::differences;
use crate::store::record::{CaseRecord, Evidence, Header};

/// One case in one run.
#[derive(Clone, Copy)]
pub struct Sighting<'a> {
    pub header: &'a Header,
    pub record: &'a CaseRecord,
    /// `None` where it could not be read.
    pub evidence: Option<&'a Evidence>,
}

/// The runs that made the same experiment on the same machine, so that their counts may be added up.
pub struct Side<'a> {
    /// `A`, `B` and so on; empty where there is no other side.
    pub name: String,
    pub runs: Vec<Sighting<'a>>,
    /// The latest of the runs that tell most. Its figures stand for the side.
    pub lead: Sighting<'a>,
}

pub struct Account<'a> {
    /// Never empty. A side that shows the symptom comes first.
    pub sides: Vec<Side<'a>>,
}

impl<'a> Sighting<'a> {
    pub fn rounds(self) -> &'a [Round] {
        self.evidence.map_or(&[], |evidence| &evidence.rounds)
    }

    pub fn case(self) -> Result<Case, String> {
        self.evidence
            .ok_or("its source is lost")?
            .case(self.record, &self.header.machine)
            .map_err(|mistakes| mistakes.into_iter().next().map(|first| first.message).unwrap_or_default())
    }

    /// `expected` and `rounds` change what is asked of a result, not what is measured.
    pub fn is_same_experiment(self, other: Self) -> bool {
        let essence = |one: Self| {
            let params = one.record.edits.iter().filter(|change| change.key != "expected" && change.key != "rounds");
            let params: std::collections::BTreeMap<_, _> = params.map(|change| (&change.key, &change.value)).collect();
            (one.evidence.map(|evidence| (&evidence.text, &evidence.files)), params)
        };
        essence(self) == essence(other)
    }

    fn is_same_machine(self, other: Self) -> bool {
        let (ours, theirs) = (self.header, other.header);
        (&ours.label, ours.device) == (&theirs.label, theirs.device)
            && differences(&[&ours.machine, &theirs.machine]).is_empty()
    }

    /// How much the run tells of the symptom.
    fn weight(self) -> u8 {
        match self.record.verdict.observed {
            Outcome::Reproduced => 4,
            Outcome::Absent => 3,
            Outcome::Error => 2,
            Outcome::Inconclusive => 1,
            Outcome::Skipped => 0,
        }
    }
}

impl Side<'_> {
    /// The owner's label, the card, the driver and the compiler.
    pub fn machine(&self) -> String {
        overview::machine_of(self.lead.header)
    }

    /// Puts the side's name before what is said of it.
    pub fn tag(&self, words: &str) -> String {
        if self.name.is_empty() { words.into() } else { format!("{}: {words}", self.name) }
    }
}

impl<'a> Account<'a> {
    /// `first` and `later` are in the order in which the runs started.
    pub fn new(first: Sighting<'a>, later: &[Sighting<'a>]) -> Self {
        let mut sides: Vec<Side> = Vec::new();
        for &run in [&first].into_iter().chain(later) {
            match sides.iter_mut().find(|side| side.lead.is_same_machine(run) && side.lead.is_same_experiment(run)) {
                Some(side) => {
                    side.runs.push(run);
                    side.lead = std::cmp::max_by_key(side.lead, run, |one| one.weight());
                }
                None => sides.push(Side { name: String::new(), runs: vec![run], lead: run }),
            }
        }
        sides.sort_by_key(|side| std::cmp::Reverse(side.lead.weight()));
        if sides.len() > 1 {
            for (number, side) in sides.iter_mut().enumerate() {
                let letter = char::from(b'A' + (number % 26) as u8);
                side.name = if number < 26 { letter.into() } else { format!("{letter}{}", number / 26 + 1) };
            }
        }
        Self { sides }
    }

    /// The run whose case the account describes.
    pub fn lead(&self) -> Sighting<'a> {
        self.sides[0].lead
    }

    /// Each run with its side, in the order in which reports number them.
    pub fn runs(&self) -> impl Iterator<Item = (&Side<'a>, Sighting<'a>)> {
        self.sides.iter().flat_map(|side| side.runs.iter().map(move |run| (side, *run)))
    }

    /// A column for each side, and a row for each key that any side has.
    fn side_by_side(&self, head: [&str; 2], cells: impl Fn(&Side) -> Vec<(Line, Line)>) -> Block {
        let mut rows: Vec<Vec<Line>> = Vec::new();
        for (column, side) in self.sides.iter().enumerate() {
            for (key, cell) in cells(side) {
                let row = rows.iter().position(|row| row[0] == key).unwrap_or_else(|| {
                    rows.push([vec![key], vec![text("–"); self.sides.len()]].concat());
                    rows.len() - 1
                });
                rows[row][column + 1] = cell;
            }
        }
        let names = self.sides.iter().map(|side| if side.name.is_empty() { head[1] } else { &side.name });
        Block::table([head[0]].into_iter().chain(names), rows)
    }
}
