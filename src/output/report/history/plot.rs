//! A figure over time, as SVG. A page holds a line for each figure of each machine, so a point costs few bytes.

use crate::model::unit::Unit;
use crate::model::value::median;
use jiff::Timestamp;
use maud::{Markup, html};

/// Of the area that holds the lines, in pixels.
const WIDTH: i64 = 380;
const HEIGHT: i64 = 90;
/// Runs that lie closer than this share one point, their median.
const COLUMN: i64 = 2;
/// Beyond this ratio of top to bottom the scale is logarithmic.
const WIDEST_LINEAR: f64 = 5.0;
/// The scale spans at least this share of the figure, so that a steady one looks steady.
const LEAST_SPAN: f64 = 0.2;

pub struct Line<'a> {
    pub machine: &'a str,
    /// One of the page's colours; `None` is grey.
    pub colour: Option<usize>,
    /// Seconds since 1970, and the value; in order of time.
    pub points: &'a [(i64, f64)],
    /// The times at which it stepped.
    pub steps: Vec<i64>,
}

struct Scale {
    times: [i64; 2],
    values: [f64; 2],
}

impl Scale {
    fn of(lines: &[Line]) -> Option<Self> {
        let points = || lines.iter().flat_map(|line| line.points);
        let times = [points().map(|(time, _)| *time).min()?, points().map(|(time, _)| *time).max()?];
        let extreme = |pick| points().map(|(_, value)| *value).reduce(pick);
        let (low, high) = (extreme(f64::min as fn(f64, f64) -> f64)?, extreme(f64::max)?);
        let pad = ((LEAST_SPAN * high.abs().max(low.abs()) - (high - low)) / 2.0).max(0.0);
        Some(Self { times, values: if low == 0.0 && high == 0.0 { [0.0, 1.0] } else { [low - pad, high + pad] } })
    }

    fn is_logarithmic(&self) -> bool {
        self.values[0] > 0.0 && self.values[1] > WIDEST_LINEAR * self.values[0]
    }

    fn x(&self, time: i64) -> i64 {
        let along = ((time - self.times[0]) * WIDTH).checked_div(self.times[1] - self.times[0]);
        along.unwrap_or(WIDTH / 2) / COLUMN * COLUMN
    }

    fn y(&self, value: f64) -> i64 {
        let scaled = |value: f64| if self.is_logarithmic() { value.ln() } else { value };
        let [low, high] = self.values.map(scaled);
        ((high - scaled(value)) / (high - low) * HEIGHT as f64).round() as i64
    }

    /// In relative moves, with level ones joined. It starts with a dot, which is all that a single run has.
    fn path(&self, points: &[(i64, f64)]) -> String {
        let columns = points.chunk_by(|one, other| self.x(one.0) == self.x(other.0));
        let middle = |column: &[(i64, f64)]| median(&Vec::from_iter(column.iter().map(|(_, value)| *value)));
        let corners = Vec::from_iter(columns.filter_map(|column| Some((self.x(column[0].0), self.y(middle(column)?)))));
        let Some((x, y)) = corners.first() else { return String::new() };
        let moves = Vec::from_iter(corners.windows(2).map(|pair| (pair[1].0 - pair[0].0, pair[1].1 - pair[0].1)));
        let spelled = moves.chunk_by(|one, other| one.1 == 0 && other.1 == 0).map(|joined| {
            let (right, down) = (joined.iter().map(|(right, _)| right).sum::<i64>(), joined[0].1);
            format!(" {right}{}{down}", if down < 0 { "" } else { " " })
        });
        format!("M{x} {y}l0 0") + &spelled.collect::<String>()
    }
}

/// `None` where there is no number to plot.
pub fn plot(caption: &str, unit: Unit, lines: &[Line]) -> Option<Markup> {
    let scale = Scale::of(lines)?;
    let date = |time| Timestamp::from_second(time).unwrap_or_default().strftime("%Y-%m-%d").to_string();
    let class = |line: &Line| line.colour.map_or("grey".into(), |colour| format!("c{colour}"));
    let (coloured, grey): (Vec<&Line>, Vec<&Line>) = lines.iter().partition(|line| line.colour.is_some());
    Some(html! {
        figure.trend {
            figcaption { (caption) @if scale.is_logarithmic() { span.muted { " (log scale)" } } }
            svg viewBox={ "-76 -8 " (WIDTH + 84) " " (HEIGHT + 30) } role="img" aria-label={ (caption) " over time" } {
                path.axis d={ "M0 0h" (WIDTH) "M0 " (HEIGHT) "h" (WIDTH) } {}
                text.end x="-8" y="4" { (unit.format(scale.values[1])) }
                text.end x="-8" y=(HEIGHT + 4) { (unit.format(scale.values[0])) }
                text x="0" y=(HEIGHT + 18) { (date(scale.times[0])) }
                text.end x=(WIDTH) y=(HEIGHT + 18) { (date(scale.times[1])) }
                @for line in grey.iter().chain(&coloured) {
                    @for time in &line.steps {
                        path class={ "step " (class(line)) } d={ "M" (scale.x(*time)) " -4v" (HEIGHT + 8) } {
                            title { (line.machine) " stepped on " (date(*time)) }
                        }
                    }
                    path class={ (class(line)) @if line.points.len() == 1 { " dot" } } d=(scale.path(line.points)) {
                        title { (line.machine) }
                    }
                }
            }
            @if lines.len() > 1 {
                p.legend { @for line in coloured { span class=(class(line)) { (line.machine) } " " } }
            }
        }
    })
}
