//! Times `gpu-repro history` on a year of synthetic nights, and on a tenth of that: `cargo bench --bench history`.
//! With a path after `--`, it keeps the year's page there. It needs no GPU, and reads its figures from Linux's /proc.

#[cfg(target_os = "linux")]
#[path = "../tests/fixtures/synthetic_runs.rs"]
mod synthetic_runs;

fn main() -> std::process::ExitCode {
    #[cfg(target_os = "linux")]
    // `cargo test --all-targets` starts this too, without `--bench`.
    if std::env::args().any(|argument| argument == "--bench") && !linux::meets_its_targets() {
        return std::process::ExitCode::FAILURE;
    }
    std::process::ExitCode::SUCCESS
}

#[cfg(target_os = "linux")]
mod linux {
    use super::synthetic_runs::SyntheticRun;
    use std::io::Read;
    use std::path::Path;
    use std::process::{Command, Stdio};
    use std::time::Instant;

    const MACHINES: u64 = 20;
    const NIGHTS: u64 = 365;
    const MOST_SECONDS: f64 = 10.0;
    const MOST_BYTES: f64 = 500e6;
    const REPEATS: usize = 5;
    /// Linux gives processor time in hundredths of a second.
    const TICK: f64 = 0.01;

    struct Cost {
        wall: f64,
        processor: f64,
        memory: f64,
        page: Vec<u8>,
    }

    pub fn meets_its_targets() -> bool {
        println!("machines  nights  wall s  CPU s  peak MB  page MB   (the median of {REPEATS} by wall time)");
        let sizes = [(MACHINES, NIGHTS), (MACHINES / 10, NIGHTS), (MACHINES, NIGHTS.div_ceil(10))];
        let [year, ..] = sizes.map(|(machines, nights)| {
            let folder = tempfile::tempdir().unwrap();
            write_runs(folder.path(), machines, nights);
            let mut costs = Vec::from_iter((0..REPEATS).map(|_| cost(folder.path())));
            costs.sort_by(|one, other| one.wall.total_cmp(&other.wall));
            let cost = costs.swap_remove(REPEATS / 2);
            let (memory, page) = (cost.memory / 1e6, cost.page.len() as f64 / 1e6);
            println!("{machines:8}  {nights:6}  {:6.2}  {:5.2}  {memory:7.0}  {page:7.2}", cost.wall, cost.processor);
            cost
        });
        if let Some(path) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')) {
            std::fs::write(path, &year.page).unwrap();
        }
        let is_met = year.wall <= MOST_SECONDS && year.memory <= MOST_BYTES;
        println!("at most {MOST_SECONDS} s and {} MB: {}", MOST_BYTES / 1e6, if is_met { "met" } else { "MISSED" });
        is_met
    }

    /// Each machine gets a new driver every 60 nights, and every other one moves two figures.
    fn write_runs(root: &Path, machines: u64, nights: u64) {
        let template = SyntheticRun::template().with_steps();
        for (machine, night) in (0..machines).flat_map(|machine| (0..nights).map(move |night| (machine, night))) {
            let (mut run, driver) = (template.on(machine, night), (night + 3 * machine) / 60);
            run.header["machine"]["host.driver"] = format!("580.{driver}").into();
            if driver % 4 >= 2 {
                run.scale("strided-access", "contiguous_rate", 0.8);
                run.scale("pcie-gen-detection", "upload_rate", 0.5);
            }
            run.write_whole(&root.join(format!("night-{night}/machine-{machine}")));
        }
    }

    fn cost(root: &Path) -> Cost {
        let (started, processor_before) = (Instant::now(), processor_time_of_children());
        let mut command = Command::new(env!("CARGO_BIN_EXE_gpu-repro"));
        let mut child = command.args(["history", "--format", "html"]).arg(root).stdout(Stdio::piped()).spawn().unwrap();
        let (mut out, mut page) = (child.stdout.take().unwrap(), vec![0]);
        // The page is written last and overfills the pipe, so the child now waits with all its work done.
        out.read_exact(&mut page).unwrap();
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
        out.read_to_end(&mut page).unwrap();
        assert!(child.wait().unwrap().success());
        Cost {
            wall: started.elapsed().as_secs_f64(),
            processor: processor_time_of_children() - processor_before,
            memory: 1024.0 * peak.trim().parse::<f64>().unwrap(),
            page,
        }
    }

    /// `cutime` and `cstime`: the 14th and 15th fields after the program's name.
    fn processor_time_of_children() -> f64 {
        let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
        let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
        TICK * fields.skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>()
    }
}
