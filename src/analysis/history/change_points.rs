//! Change-point detection: finds where a noisy series moves to another level and stays there.
//!
//! Outliers are clipped to a running median. The series is then split into constant segments by penalized least
//! squares (optimal partitioning). docs/history.md gives the detection and false-alarm rates of these constants.

use crate::model::value::median;

/// In runs. One or two odd runs are outliers.
pub const MIN_SEGMENT: usize = 3;
/// In standard errors: how far apart the means of two segments must lie. Its square is the penalty of a split.
const SIGNIFICANCE: f64 = 5.0;
/// A series of this length estimates its noise so poorly that the thresholds are doubled.
const SHORT_SERIES: f64 = 10.0;
/// In variances: taken off the penalty where a machine fact changed, so that a close call is dated to that run.
const FACT_CHANGE_DISCOUNT: f64 = 6.0;
/// A smaller shift cannot be dated to a night.
const MIN_SHIFT_SIGMAS: f64 = 2.0;
/// The floor of the relative standard deviation, for a series that repeats exactly, such as a clock rate.
const MIN_SIGMA: f64 = 0.003;
/// How far from the running median a value is clipped.
const CLIP_SIGMAS: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChangePoint {
    /// The index of the first value at the new level.
    pub at: usize,
    /// Where the level before it starts, and where its own ends.
    pub start: usize,
    pub end: usize,
    /// The medians before and after.
    pub levels: [f64; 2],
}

/// `values` are finite. `facts_changed` tells whether a machine fact changed just before the value at an index.
pub fn change_points(values: &[f64], facts_changed: impl Fn(usize) -> bool) -> Vec<ChangePoint> {
    let len = values.len();
    if len < 2 * MIN_SEGMENT {
        return Vec::new();
    }
    let logs = log_scale(values);
    let sigma = estimate_sigma(&logs);
    let inflation = 1.0 + (SHORT_SERIES / len as f64).powi(2);
    let penalty = |at| (SIGNIFICANCE * inflation).powi(2) - if facts_changed(at) { FACT_CHANGE_DISCOUNT } else { 0.0 };
    let edges = partition(&clip_outliers(&logs, sigma), penalty);

    let change_point = |&[start, at, end]: &[usize; 3]| {
        let medians = |series: &[f64]| Some([median(&series[start..at])?, median(&series[at..end])?]);
        let [before, after] = medians(&logs)?;
        let is_sustained = stays_at(&logs[start..at], before, after) && stays_at(&logs[at..end], after, before);
        let point = ChangePoint { at, start, end, levels: medians(values)? };
        ((after - before).abs() >= MIN_SHIFT_SIGMAS * sigma && is_sustained).then_some(point)
    };
    edges.array_windows().filter_map(change_point).collect()
}

/// A scale on which 0.01 is one percent: logarithms or, where a value is not positive, asinh of its relative size.
fn log_scale(values: &[f64]) -> Vec<f64> {
    if values.iter().all(|value| *value > 0.0) {
        return values.iter().map(|value| value.ln()).collect();
    }
    let sizes = Vec::from_iter(values.iter().map(|value| value.abs()).filter(|size| *size > 0.0));
    let typical = median(&sizes).unwrap_or(1.0);
    values.iter().map(|value| (value / typical).asinh()).collect()
}

/// The standard deviation, from successive differences, of which a level shift affects only one. Their 90th
/// percentile, unlike their median, counts the second mode of a bimodal series (copies on a shared host) as noise.
fn estimate_sigma(series: &[f64]) -> f64 {
    /// The 90th percentile of the absolute difference of two standard normal values: 1.645 √2.
    const P90_PER_SIGMA: f64 = 2.326;
    let mut differences = Vec::from_iter(series.windows(2).map(|pair| (pair[1] - pair[0]).abs()));
    let rank = (differences.len() - 1) * 9 / 10;
    (*differences.select_nth_unstable_by(rank, f64::total_cmp).1 / P90_PER_SIGMA).max(MIN_SIGMA)
}

/// Clamps each value near the running median, which follows a level shift but not a spike. The result is in sigmas.
fn clip_outliers(series: &[f64], sigma: f64) -> Vec<f64> {
    const WINDOW: usize = 2 * MIN_SEGMENT - 1;
    let clip = |(at, value): (usize, &f64)| {
        let start = at.saturating_sub(WINDOW / 2).min(series.len() - WINDOW);
        let mut window: [f64; WINDOW] = std::array::from_fn(|offset| series[start + offset]);
        window.sort_unstable_by(f64::total_cmp);
        let center = window[WINDOW / 2];
        (value.clamp(center - CLIP_SIGMAS * sigma, center + CLIP_SIGMAS * sigma) - series[0]) / sigma
    };
    series.iter().enumerate().map(clip).collect()
}

/// The segment edges, with both ends of the series, that minimize the sum of squares plus the penalties.
fn partition(series: &[f64], penalty: impl Fn(usize) -> f64) -> Vec<usize> {
    /// To save time, only an index is tried where a split within one of these windows gains that many variances.
    const SCREENING_WINDOWS: [usize; 2] = [MIN_SEGMENT, 12];
    const SCREENING_GAIN: f64 = 6.0;
    let (len, mut prefix_sums) = (series.len(), vec![0.0]);
    for (at, value) in series.iter().enumerate() {
        prefix_sums.push(prefix_sums[at] + value);
    }
    // By how much a segment's own mean lowers the sum of squares.
    let gain = |start: usize, end: usize| (prefix_sums[end] - prefix_sums[start]).powi(2) / (end - start) as f64;
    let is_candidate = |&at: &usize| {
        SCREENING_WINDOWS.into_iter().any(|window| {
            let (start, end) = (at.saturating_sub(window), (at + window).min(len));
            gain(start, at) + gain(at, end) - gain(start, end) > SCREENING_GAIN
        })
    };
    // For each edge: its index in the series, the best score up to it, and the previous edge's position in this list.
    let mut best = vec![(0, 0.0, 0)];
    for end in (MIN_SEGMENT..=len - MIN_SEGMENT).filter(is_candidate).chain([len]) {
        let starts = best.iter().enumerate().filter(|(_, (start, ..))| start + MIN_SEGMENT <= end);
        let scores = starts.map(|(position, (start, score, _))| (position, score + gain(*start, end)));
        let (previous, score) = scores.max_by(|one, other| one.1.total_cmp(&other.1)).unwrap_or_default();
        best.push((end, score - if end < len { penalty(end) } else { 0.0 }, previous));
    }
    let backtrack = std::iter::successors(best.last(), |(at, _, previous)| (*at > 0).then(|| &best[*previous]));
    let mut edges: Vec<usize> = backtrack.map(|(at, ..)| *at).collect();
    edges.reverse();
    edges
}

/// Whether enough consecutive values lie nearer to `level` than to `other`. A cluster of outliers survives clipping.
fn stays_at(segment: &[f64], level: f64, other: f64) -> bool {
    let is_nearer = |value: &f64| (value - level).abs() < (value - other).abs();
    segment.windows(MIN_SEGMENT).any(|window| window.iter().all(is_nearer))
}
