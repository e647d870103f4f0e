//! Keeps the worker and its memory on the NUMA node near the card, or far from it.

use crate::model::machine::numa::{NumaNode, nodes};
use crate::model::protocol::{Affinity, Card, Obstacle};

pub fn bind(affinity: Affinity, card: &Card) -> Result<(), Obstacle> {
    let (nodes, own) = (nodes(), card.facts.number("gpu.numa_node").map(|node| node as u32));
    match choose(affinity, own, &nodes).map_err(Obstacle::Unsuited)? {
        Some(node) => {
            pin(node).map_err(|why| Obstacle::Unsuited(format!("cannot run on NUMA node {}: {why}", node.number)))
        }
        None => Ok(()),
    }
}

/// `None` where there is nothing to choose.
fn choose(affinity: Affinity, own: Option<u32>, nodes: &[NumaNode]) -> Result<Option<&NumaNode>, String> {
    if nodes.len() == 1 {
        return match affinity {
            Affinity::Near => Ok(None),
            Affinity::Far => Err("this machine has one NUMA node, so none is far from the card".into()),
        };
    }
    let near =
        nodes.iter().find(|node| Some(node.number) == own).ok_or("the system does not tell the card's NUMA node")?;
    let others = nodes.iter().filter(|node| node.number != near.number);
    Ok(match affinity {
        Affinity::Near => Some(near),
        Affinity::Far => others.max_by_key(|node| near.distances.get(node.number as usize)),
    })
}

/// Threads that the driver starts later inherit both settings.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn pin(node: &NumaNode) -> Result<(), String> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
    let allowed = sched_getaffinity(None).map_err(|error| error.to_string())?;
    let mut chosen = CpuSet::new();
    node.cpus.iter().filter(|cpu| **cpu < CpuSet::MAX_CPU && allowed.is_set(**cpu)).for_each(|cpu| chosen.set(*cpu));
    if chosen.count() == 0 {
        return Err("this process may use none of its processors".into());
    }
    sched_setaffinity(None, &chosen).map_err(|error| error.to_string())?;
    let mut mask = [0u64; 16];
    *mask.get_mut(node.number as usize / 64).ok_or("its number is too high")? = 1 << (node.number % 64);
    // Containers often forbid this call; memory then still goes to the node that first touches it.
    // SAFETY: the kernel reads at most the mask's 1,024 bits.
    unsafe { libc::syscall(libc::SYS_set_mempolicy, libc::MPOL_BIND, mask.as_ptr(), 64 * mask.len()) };
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn pin(_: &NumaNode) -> Result<(), String> {
    Err("`affinity` works on Linux only".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(affinity: Affinity, own: Option<u32>, count: u32) -> Result<Option<u32>, String> {
        let nodes: Vec<NumaNode> =
            (0..count).map(|number| NumaNode { number, cpus: vec![], distances: vec![32, 10, 12] }).collect();
        choose(affinity, own, &nodes).map(|node| node.map(|node| node.number))
    }

    #[test]
    fn far_is_the_most_distant_node() {
        assert_eq!(chosen(Affinity::Near, Some(1), 3), Ok(Some(1)));
        assert_eq!(chosen(Affinity::Far, Some(1), 3), Ok(Some(0)));
    }

    #[test]
    fn nothing_is_guessed() {
        assert_eq!(chosen(Affinity::Near, None, 1), Ok(None));
        assert!(chosen(Affinity::Far, Some(0), 1).unwrap_err().contains("one NUMA node"));
        assert!(chosen(Affinity::Near, None, 2).unwrap_err().contains("does not tell"));
    }
}
