fn main() -> std::process::ExitCode {
    gpu_repro::command_line()
}
