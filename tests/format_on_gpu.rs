//! The parts of the case format that only a card can prove. With no GPU these are compiled and skipped.

fn main() -> std::process::ExitCode {
    gpu_repro::Suite::new("tests/gpu").run()
}
