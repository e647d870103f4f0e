//! A figure over time, as SVG. A page holds a line for each figure of each machine, so a point costs few bytes.

use super::scale::Scale;
use crate::model::unit::Unit;
use crate::model::value::median;
use jiff::Timestamp;
use maud::{Markup, html};

/// Of the area that holds the lines, in pixels.
const WIDTH: i64 = 380;
const HEIGHT: i64 = 90;
/// Runs that lie closer than this share one point, their median.
const COLUMN: i64 = 2;

pub struct TrendLine<'a> {
    pub machine: &'a str,
    /// An index into the page's colours; `None` is grey.
    pub colour: Option<usize>,
    /// Unix time, and the value; in order of time.
    pub points: &'a [(i64, f64)],
    /// The times at which its level changed.
    pub change_points: Vec<i64>,
}

struct Axes {
    /// The first and last Unix time.
    times: [i64; 2],
    values: Scale,
}

impl Axes {
    fn of(lines: &[TrendLine]) -> Option<Self> {
        let points = || lines.iter().flat_map(|line| line.points);
        let times = [points().map(|(time, _)| *time).min()?, points().map(|(time, _)| *time).max()?];
        Some(Self { times, values: Scale::zoomed(points().map(|(_, value)| *value))? })
    }

    fn x(&self, time: i64) -> i64 {
        let along = ((time - self.times[0]) * WIDTH).checked_div(self.times[1] - self.times[0]);
        along.unwrap_or(WIDTH / 2) / COLUMN * COLUMN
    }

    fn y(&self, value: f64) -> i64 {
        ((1.0 - self.values.position(value) / 100.0) * HEIGHT as f64).round() as i64
    }

    /// SVG path data in relative moves, with horizontal ones joined. It starts with a dot, so that a single run shows.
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
pub fn plot(caption: &str, unit: Unit, lines: &[TrendLine]) -> Option<Markup> {
    let axes = Axes::of(lines)?;
    let [bottom, top] = axes.values.ends().map(|end| unit.format(end));
    let date = |time| Timestamp::from_second(time).unwrap_or_default().strftime("%Y-%m-%d").to_string();
    let class = |line: &TrendLine| line.colour.map_or("grey".into(), |colour| format!("c{colour}"));
    let (coloured, grey): (Vec<&TrendLine>, Vec<&TrendLine>) = lines.iter().partition(|line| line.colour.is_some());
    Some(html! {
        figure.trend {
            figcaption { (caption) @if axes.values.is_logarithmic { span.muted { " (log scale)" } } }
            svg viewBox={ "-76 -8 " (WIDTH + 84) " " (HEIGHT + 30) } role="img" aria-label={ (caption) " over time" } {
                path.axis d={ "M0 0h" (WIDTH) "M0 " (HEIGHT) "h" (WIDTH) } {}
                text.end x="-8" y="4" { (top) }
                text.end x="-8" y=(HEIGHT + 4) { (bottom) }
                text x="0" y=(HEIGHT + 18) { (date(axes.times[0])) }
                text.end x=(WIDTH) y=(HEIGHT + 18) { (date(axes.times[1])) }
                @for line in grey.iter().chain(&coloured) {
                    @for time in &line.change_points {
                        path class={ "step " (class(line)) } d={ "M" (axes.x(*time)) " -4v" (HEIGHT + 8) } {
                            title { (line.machine) " stepped on " (date(*time)) }
                        }
                    }
                    path class={ (class(line)) @if line.points.len() == 1 { " dot" } } d=(axes.path(line.points)) {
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
