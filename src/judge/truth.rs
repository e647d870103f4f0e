//! The logic of conditions, which may be true, false, undecided or impossible to evaluate.

use crate::model::value::NoValue;

#[derive(Clone, Debug, PartialEq)]
pub enum Truth {
    Known(bool),
    /// More rounds may tell.
    Undecided,
    Missing(NoValue),
}

impl Truth {
    pub fn known(&self) -> Option<bool> {
        if let Self::Known(truth) = self { Some(*truth) } else { None }
    }

    pub fn not(self) -> Self {
        self.known().map_or(self, |truth| Self::Known(!truth))
    }

    /// One that is false settles it, whatever the others are.
    pub fn all(truths: impl IntoIterator<Item = Self>) -> Self {
        let precedence = |truth: &Self| match truth {
            Self::Known(false) => 0,
            Self::Missing(NoValue::Fault(_)) => 1,
            Self::Undecided => 2,
            Self::Missing(_) => 3,
            Self::Known(true) => 4,
        };
        truths.into_iter().min_by_key(precedence).unwrap_or(Self::Known(true))
    }

    pub fn any(truths: impl IntoIterator<Item = Self>) -> Self {
        Self::all(truths.into_iter().map(Self::not)).not()
    }
}
