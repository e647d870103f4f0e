//! When a load is heavy, and what it was, in words.

use crate::model::protocol::{Load, Stalls};
use crate::model::unit::Unit;

/// Up to this share, a load meets few samples and leaves their median alone. A desktop takes a few percent of the
/// card; a second compute process, half.
const MAX_LIGHT_SHARE: f64 = 0.2;

pub fn is_heavy(share: f64) -> bool {
    share > MAX_LIGHT_SHARE
}

/// What took more than a light share, the card first.
pub fn describe_heavy(load: Load) -> Option<String> {
    let percent = |share: Option<f64>| share.filter(|share| is_heavy(*share)).map(|share| (100.0 * share).round());
    let [card, host] = [load.card, load.host].map(|stalls| percent(stalls.map(|stalls| stalls.share)));
    card.map(|percent| format!("the card was busy: something else took {percent}% of it"))
        .or(percent(load.link).map(|percent| format!("the PCIe link was busy: other copies took {percent}% of it")))
        .or(host.map(|percent| format!("the host was busy: other work took {percent}% of the worker's core")))
}

pub fn describe(load: Load) -> Option<String> {
    let longest = |stalls: Option<Stalls>| stalls.map(|stalls| Unit::SECONDS.format(stalls.longest));
    describe_heavy(load)
        .or(longest(load.card)
            .map(|time| format!("the card was busy: something else took it in bursts of up to {time}")))
        .or(load.link.map(|share| format!("the PCIe link was busy: other copies took {:.0}% of it", 100.0 * share)))
        .or(longest(load.host).map(|time| format!("the host was busy: it kept the worker waiting for up to {time}")))
}
