//! Finds where a series of verdicts, words or exact numbers takes another value.

/// How long a value that comes and goes must stay before it counts.
const SETTLED: usize = 10;
/// A value that was not seen for this many runs is new again.
const MEMORY: usize = 60;

#[derive(Clone, Copy, PartialEq)]
pub enum Steadiness {
    /// Every change counts.
    Exact,
    /// A healthy machine may give either value: a new one counts at once, one that it has just had once it stays.
    Either,
    /// Made from noisy readings, so no single value means anything.
    Noisy,
}

/// For each turn, the index of a value from before it and that of the first value after it.
pub fn turns<T: PartialEq>(values: &[T], steadiness: impl Fn(usize) -> Steadiness) -> Vec<[usize; 2]> {
    let (mut turns, mut start, mut standing) = (Vec::new(), 0, None);
    for stretch in values.chunk_by(T::eq) {
        let counts = match steadiness(start) {
            Steadiness::Exact => true,
            _ if stretch.len() >= SETTLED => true,
            Steadiness::Either => !values[start.saturating_sub(MEMORY)..start].contains(&stretch[0]),
            Steadiness::Noisy => false,
        };
        if counts {
            turns.extend(standing.filter(|before| values[*before] != stretch[0]).map(|before| [before, start]));
            standing = Some(start + stretch.len() - 1);
        }
        start += stretch.len();
    }
    turns
}
