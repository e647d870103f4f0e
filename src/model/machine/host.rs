//! The facts of the host, which need no driver.

use super::{Machine, facts, numa};
use std::path::Path;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

pub fn host() -> Machine {
    let mut machine = Machine::default();
    machine.set_known("host.os", System::long_os_version().ok());
    machine.set_known("host.kernel", System::kernel_version().ok());
    machine.set("host.arch", System::cpu_arch());
    let wanted =
        RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()).with_memory(MemoryRefreshKind::nothing().with_ram());
    if let Ok(system) = System::new_with_specifics(wanted) {
        machine.set_known(
            "host.cpu",
            system.cpus().first().map(|cpu| cpu.brand().trim()).filter(|brand| !brand.is_empty()),
        );
        machine.set("host.memory", system.total_memory());
    }
    machine.set_known("host.cores", std::thread::available_parallelism().ok().map(|cores| cores.get() as u64));
    machine.set_known("host.numa_nodes", Some(numa::nodes().len() as u64).filter(|count| *count > 0));
    if cfg!(target_os = "linux") {
        let has_mark =
            ["/.dockerenv", "/run/.containerenv", "/.singularity.d"].iter().any(|mark| Path::new(mark).exists());
        let is_told = ["container", "KUBERNETES_SERVICE_HOST"].iter().any(|name| std::env::var_os(name).is_some());
        machine.set("host.container", has_mark || is_told);
        machine.set_known("host.vm", is_virtual());
    }
    for name in facts::VARIABLES {
        machine.set_known(&format!("env.{name}"), std::env::var(name).ok());
    }
    machine
}

/// Only Linux on x86 tells.
pub fn is_virtual() -> Option<bool> {
    let cpuinfo = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let flags = cpuinfo.lines().find(|line| line.starts_with("flags"))?;
    Some(flags.split_whitespace().any(|flag| flag == "hypervisor"))
}
