//! Finds where a noisy series moves to another level and stays there.
//!
//! Spikes are clipped, and the rest is cut into level stretches by least squares, with a price for each
//! cut. docs/history.md gives the rates that these constants lead to.

use crate::model::value::median;

/// One or two odd runs are outliers.
pub const SHORTEST_STRETCH: usize = 3;
/// How many standard errors apart two stretches must lie.
const SIGNIFICANCE: f64 = 5.0;
/// At this length a series tells its noise so poorly that twice as much is asked.
const SHORT_SERIES: f64 = 10.0;
/// In variances: how much cheaper a cut is where the machine changed. It settles a doubtful night.
const DISCOUNT: f64 = 6.0;
/// A smaller step is not reported, however sure: two healthy cards of one model differ by a few percent.
const SMALLEST_STEP: f64 = 0.05;
/// In deviations. The night of a smaller step cannot be told.
const SMALLEST_STEP_IN_NOISE: f64 = 2.0;
/// For a series that repeats exactly, such as a clock.
const LEAST_NOISE: f64 = 0.003;
/// In deviations from the median of its neighbours.
const SPIKE: f64 = 1.5;
/// In deviations: how far one or two last runs must lie from the level to be worth a word.
const JUMP: f64 = 6.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The index of the first value at the new level.
    pub at: usize,
    /// The medians before and after.
    pub levels: [f64; 2],
    /// False for a jump in the last runs, which is too young to be told from an outlier.
    pub is_confirmed: bool,
}

/// `values` are finite. `machine_changed` tells whether a fact changed just before the value at an index.
pub fn steps(values: &[f64], machine_changed: impl Fn(usize) -> bool) -> Vec<Step> {
    if values.len() < 2 * SHORTEST_STRETCH {
        return Vec::new();
    }
    let relative = relative(values);
    let noise = noise(&relative);
    let doubt = 1.0 + (SHORT_SERIES / values.len() as f64).powi(2);
    let price = |at: usize| (SIGNIFICANCE * doubt).powi(2) - if machine_changed(at) { DISCOUNT } else { 0.0 };
    let mut edges = cheapest_edges(&Sums::of(&clipped(&relative, noise)), price);
    let is_young = |at: &usize| values.len() - at < SHORTEST_STRETCH;
    let last_start = edges[edges.len() - 2];
    let mut young = (last_start + SHORTEST_STRETCH..values.len()).filter(is_young);
    let jump =
        young.find(|at| machine_changed(*at) && jumps(&relative[last_start..*at], &relative[*at..], noise * doubt));
    edges.splice(edges.len() - 1..edges.len() - 1, jump);

    let smallest = SMALLEST_STEP.max(SMALLEST_STEP_IN_NOISE * noise);
    let step = |edges: &[usize]| {
        let levels =
            |series: &[f64]| Some([median(&series[edges[0]..edges[1]])?, median(&series[edges[1]..edges[2]])?]);
        let [before, after] = levels(&relative)?;
        let step = Step { at: edges[1], levels: levels(values)?, is_confirmed: !is_young(&edges[1]) };
        let holds = |stretch: &[f64], own: f64, other: f64| {
            let is_own = |value: &f64| (value - own).abs() < (value - other).abs();
            stretch.windows(SHORTEST_STRETCH.min(stretch.len())).any(|in_a_row| in_a_row.iter().all(is_own))
        };
        // Outliers that fall close together pass the clipping.
        let both_hold =
            holds(&relative[edges[0]..edges[1]], before, after) && holds(&relative[edges[1]..edges[2]], after, before);
        ((after - before).abs() >= smallest && both_hold).then_some(step)
    };
    edges.windows(3).filter_map(step).collect()
}

/// On a scale where 0.01 is one percent: logarithms, or shares of the usual size where those do not exist.
fn relative(values: &[f64]) -> Vec<f64> {
    if values.iter().all(|value| *value > 0.0) {
        return values.iter().map(|value| value.ln()).collect();
    }
    let sizes = Vec::from_iter(values.iter().map(|value| value.abs()).filter(|size| *size > 0.0));
    let usual = median(&sizes).unwrap_or(1.0);
    values.iter().map(|value| (value / usual).asinh()).collect()
}

/// The standard deviation, from the moves between neighbours, of which a step is only one. A high percentile
/// of them counts as noise a second level that the series keeps visiting, as copies on a shared host do.
fn noise(series: &[f64]) -> f64 {
    /// The 90th percentile of the distance between two normal values, in deviations.
    const NORMAL_MOVE: f64 = 2.326;
    let mut moves = Vec::from_iter(series.windows(2).map(|pair| (pair[1] - pair[0]).abs()));
    let rank = (moves.len() - 1) * 9 / 10;
    (*moves.select_nth_unstable_by(rank, f64::total_cmp).1 / NORMAL_MOVE).max(LEAST_NOISE)
}

/// In deviations, with each value drawn in to its neighbours' median, which follows a step but no spike.
fn clipped(series: &[f64], noise: f64) -> Vec<f64> {
    const NEIGHBOURS: usize = 2 * SHORTEST_STRETCH - 1;
    let clip = |(at, value): (usize, &f64)| {
        let start = at.saturating_sub(NEIGHBOURS / 2).min(series.len() - NEIGHBOURS);
        let mut near: [f64; NEIGHBOURS] = std::array::from_fn(|offset| series[start + offset]);
        near.sort_unstable_by(f64::total_cmp);
        let middle = near[NEIGHBOURS / 2];
        (value.clamp(middle - SPIKE * noise, middle + SPIKE * noise) - series[0]) / noise
    };
    series.iter().enumerate().map(clip).collect()
}

/// The sum of the values before each index.
struct Sums(Vec<f64>);

impl Sums {
    fn of(series: &[f64]) -> Self {
        let running = series.iter().scan(0.0, |sum, value| {
            *sum += value;
            Some(*sum)
        });
        Self([0.0].into_iter().chain(running).collect())
    }

    fn len(&self) -> usize {
        self.0.len() - 1
    }

    /// By how much the stretch's own mean lowers the sum of squares.
    fn fit(&self, start: usize, end: usize) -> f64 {
        (self.0[end] - self.0[start]).powi(2) / (end - start) as f64
    }

    /// Whether the values just before and after `at` differ enough for a cut there to be worth weighing.
    fn bends_at(&self, at: usize) -> bool {
        const WINDOWS: [usize; 2] = [SHORTEST_STRETCH, 12];
        const LEAST_GAIN: f64 = 6.0;
        WINDOWS.into_iter().any(|window| {
            let (start, end) = (at.saturating_sub(window), (at + window).min(self.len()));
            self.fit(start, at) + self.fit(at, end) - self.fit(start, end) > LEAST_GAIN
        })
    }
}

/// The edges of the stretches that fit best for their price, with both ends of the series.
fn cheapest_edges(sums: &Sums, price: impl Fn(usize) -> f64) -> Vec<usize> {
    let inner = (SHORTEST_STRETCH..=sums.len() - SHORTEST_STRETCH).filter(|at| sums.bends_at(*at));
    // For each edge: where it is, the best worth of all before it, and which edge comes before it then.
    let mut best = vec![(0, 0.0, 0)];
    for end in inner.chain([sums.len()]) {
        let starts = best.iter().enumerate().filter(|(_, (start, ..))| start + SHORTEST_STRETCH <= end);
        let worths = starts.map(|(index, (start, worth, _))| (index, worth + sums.fit(*start, end)));
        let (before, worth) = worths.max_by(|one, other| one.1.total_cmp(&other.1)).unwrap_or_default();
        best.push((end, worth - if end < sums.len() { price(end) } else { 0.0 }, before));
    }
    let chain = std::iter::successors(best.last(), |(at, _, before)| (*at > 0).then(|| &best[*before]));
    let mut edges: Vec<usize> = chain.map(|(at, ..)| *at).collect();
    edges.reverse();
    edges
}

/// Whether all of `last` lie far to one side of `earlier`.
fn jumps(earlier: &[f64], last: &[f64], noise: f64) -> bool {
    let level = median(earlier).unwrap_or_default();
    [1.0, -1.0].into_iter().any(|side| last.iter().all(|value| side * (value - level) > JUMP * noise))
}
