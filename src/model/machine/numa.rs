//! The machine's NUMA nodes, as Linux lists them.

use std::path::Path;

pub struct NumaNode {
    pub number: u32,
    pub cpus: Vec<usize>,
    /// To each node, by number.
    pub distances: Vec<u32>,
}

/// Those that have processors; none where the system does not tell.
pub fn nodes() -> Vec<NumaNode> {
    let entries = std::fs::read_dir("/sys/devices/system/node").into_iter().flatten().flatten();
    entries.filter_map(|entry| node(&entry.path())).filter(|node| !node.cpus.is_empty()).collect()
}

fn node(folder: &Path) -> Option<NumaNode> {
    let read = |name| std::fs::read_to_string(folder.join(name)).unwrap_or_default();
    Some(NumaNode {
        number: folder.file_name()?.to_str()?.strip_prefix("node")?.parse().ok()?,
        cpus: cpu_list(&read("cpulist")),
        distances: read("distance").split_whitespace().filter_map(|distance| distance.parse().ok()).collect(),
    })
}

fn cpu_list(text: &str) -> Vec<usize> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    text.trim().split(',').filter_map(range).flatten().collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn cpu_lists_have_ranges_and_may_be_empty() {
        assert_eq!(super::cpu_list("0-2,8\n"), [0, 1, 2, 8]);
        assert!(super::cpu_list("\n").is_empty());
    }
}
