//! Finds where a series of verdicts, non-numeric values or exact numbers takes another value.

/// In runs: how long a flapping value must persist before it counts.
const DEBOUNCE_RUNS: usize = 10;
/// A value that was not seen for this many runs is new again.
const LOOKBACK_RUNS: usize = 60;

#[derive(Clone, Copy, PartialEq)]
pub enum Stability {
    /// Every change counts.
    Exact,
    /// A healthy machine may give either value: a new one counts at once, a recently seen one once it persists.
    Intermittent,
    /// Derived from noisy readings, so a value counts only once it persists.
    Noisy,
}

/// For each transition, the index of the last value that counted before it and that of the first value after it.
pub fn transitions<T: PartialEq>(values: &[T], stability: impl Fn(usize) -> Stability) -> Vec<[usize; 2]> {
    let (mut found, mut start, mut last_counted) = (Vec::new(), 0, None);
    for streak in values.chunk_by(T::eq) {
        let counts = match stability(start) {
            Stability::Exact => true,
            _ if streak.len() >= DEBOUNCE_RUNS => true,
            Stability::Intermittent => !values[start.saturating_sub(LOOKBACK_RUNS)..start].contains(&streak[0]),
            Stability::Noisy => false,
        };
        if counts {
            found.extend(last_counted.filter(|before| values[*before] != streak[0]).map(|before| [before, start]));
            last_counted = Some(start + streak.len() - 1);
        }
        start += streak.len();
    }
    found
}
