//! Strip plots of samples. Widths are in percent, so a plot fits any page while its text keeps its size.

use super::scale::Scale;
use crate::judge::{Bound, Role};
use crate::model::unit::Unit;
use crate::model::value::median;
use crate::output::report::counted;
use maud::{Markup, html};
use std::collections::BTreeSet;

/// In pixels.
const STRIP_HEIGHT: usize = 28;
const LABEL_HEIGHT: usize = 14;
/// Samples that fall in the same cell of this grid share a dot, which bounds the size of a plot and hides no outlier.
const COLUMNS: f64 = 250.0;
const LANES: usize = 7;

/// Strips that share an axis.
pub struct StripPlot {
    pub unit: Unit,
    pub strips: Vec<Strip>,
}

/// The samples of one reading.
pub struct Strip {
    pub name: String,
    /// In the order in which they were taken, each with whether it was kept.
    pub samples: Vec<(f64, bool)>,
    pub bounds: Vec<Bound>,
}

/// With one legend for them all.
pub fn plots(plots: &[StripPlot]) -> Markup {
    let strips = || plots.iter().flat_map(|plot| &plot.strips);
    let has_bound = |role| strips().flat_map(|one| &one.bounds).any(|bound| bound.role == role);
    html! {
        @for one in plots { (plot(one)) }
        @if !plots.is_empty() { p.legend {
            span { i.dot {} "a sample, later ones lower" }
            @if strips().flat_map(|one| &one.samples).any(|(_, is_kept)| !is_kept) { span { i.dot.thrown-away {} "thrown away" } }
            span { i.median {} "median" }
            @if has_bound(Role::Symptom) { span { i.symptom {} "where a symptom condition turns, all else as measured" } }
            @if has_bound(Role::Valid) { span { i.valid {} "where a validity condition turns" } }
        } }
    }
}

fn percent(position: f64) -> String {
    format!("{position:.1}%")
}

/// Keeps a label near an end inside the plot.
fn anchor(position: f64, margin: f64) -> &'static str {
    match position {
        _ if position < margin => "start",
        _ if position > 100.0 - margin => "end",
        _ => "middle",
    }
}

fn plot(StripPlot { unit, strips }: &StripPlot) -> Markup {
    let numbers = strips.iter().flat_map(|one| {
        one.samples.iter().map(|(sample, _)| *sample).chain(one.bounds.iter().map(|bound| bound.value))
    });
    let scale = Scale::with_round_ticks(numbers);
    html! {
        figure.plot {
            @for one in strips { (draw_strip(one, &scale, *unit)) }
            svg.axis height=(LABEL_HEIGHT) aria-hidden="true" {
                @for (at, label, is_minor) in scale.ticks(*unit) {
                    text.minor[is_minor] x=(percent(at)) y="11" text-anchor=(anchor(at, 1.0)) { (label) }
                }
            }
            @if scale.is_logarithmic { span.aside { "logarithmic scale" } }
        }
    }
}

fn draw_strip(strip: &Strip, scale: &Scale, unit: Unit) -> Markup {
    let kept: Vec<f64> = strip.samples.iter().filter(|(_, is_kept)| *is_kept).map(|(sample, _)| *sample).collect();
    let middle = median(&kept).filter(|_| !kept.iter().any(|sample| sample.is_nan()));
    let caption = caption(strip, &kept, middle, unit);
    let vertical =
        |class: &str, at: f64| html! { line class=(class) x1=(percent(at)) x2=(percent(at)) y2=(STRIP_HEIGHT) {} };
    html! {
        div { code { (strip.name) } " " span.aside { (caption) } }
        svg role="img" aria-label={ (strip.name) ": " (caption) } height=(STRIP_HEIGHT + LABEL_HEIGHT * strip.bounds.len()) {
            rect width="100%" height=(STRIP_HEIGHT) rx="3" {}
            @for (at, ..) in scale.ticks(unit) { (vertical("grid", at)) }
            @for (is_kept, column, lane) in dots(strip, scale) {
                circle.thrown-away[!is_kept] cx=(percent(column as f64 * 100.0 / COLUMNS)) cy=(5 + 3 * lane) r="2.6" {}
            }
            @if let Some(middle) = middle { (vertical("median", scale.position(middle))) }
            @for (number, Bound { value, role, condition, .. }) in strip.bounds.iter().enumerate() {
                @let at = scale.position(*value);
                g class=(role) {
                    title { (condition) }
                    (vertical("bound", at))
                    text x=(percent(at)) y=(STRIP_HEIGHT + LABEL_HEIGHT * (number + 1) - 2) text-anchor=(anchor(at, 20.0)) {
                        (role) " bound " (unit.format(*value))
                    }
                }
            }
        }
    }
}

/// For each dot: whether its samples were kept, its column and its lane.
fn dots(strip: &Strip, scale: &Scale) -> BTreeSet<(bool, usize, usize)> {
    let count = strip.samples.len();
    let dot = |(number, (sample, is_kept)): (usize, &(f64, bool))| {
        let column = (scale.position(*sample) * COLUMNS / 100.0).round() as usize;
        (!sample.is_nan()).then_some((*is_kept, column, (2 * number + 1) * LANES / (2 * count)))
    };
    strip.samples.iter().enumerate().filter_map(dot).collect()
}

fn caption(strip: &Strip, kept: &[f64], middle: Option<f64>, unit: Unit) -> String {
    let count = |test: fn(f64) -> bool| kept.iter().filter(|sample| test(**sample)).count();
    let special = [
        (count(|sample| sample == 0.0), "zero"),
        (count(|sample| sample < 0.0), "below zero"),
        (count(|sample| sample == f64::INFINITY), "infinite"),
        (count(f64::is_nan), "not a number"),
        (strip.samples.len() - kept.len(), "thrown away"),
    ];
    let special = special.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
    let middle = middle.map(|middle| format!("median {}", unit.format(middle)));
    middle.into_iter().chain([counted(kept.len(), "sample")]).chain(special).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The samples are synthetic.
    fn drawn(samples: Vec<(f64, bool)>) -> String {
        let strips = vec![Strip { name: "main.copy.rate".into(), samples, bounds: Vec::new() }];
        plots(&[StripPlot { unit: Unit::RATE, strips }]).into_string()
    }

    #[test]
    fn a_million_samples_stay_light_and_the_one_outlier_shows() {
        let mut samples: Vec<_> = (0..1_000_000).map(|number| (10e9 + f64::from(number % 997) * 1e7, true)).collect();
        samples[500_000].0 = 1e13;
        let svg = drawn(samples);
        assert!(svg.len() < 20_000, "{} bytes", svg.len());
        assert_eq!(svg.matches(r#"cx="100.0%""#).count(), 1);
    }

    #[test]
    fn odd_readings_are_counted_and_those_thrown_away_stay_out_of_the_median() {
        let svg = drawn(vec![(0.0, true), (2e9, true), (f64::INFINITY, true), (9e9, false), (8e9, false)]);
        assert!(svg.contains("median 2 GB/s, 3 samples, 1 zero, 1 infinite, 2 thrown away"), "{svg}");
        assert_eq!(svg.matches(r#"<circle class="thrown-away""#).count(), 2);
        assert!(!drawn(vec![(f64::NAN, true)]).contains("NaN"));
    }
}
