//! PyTorch, cuBLAS, Triton and CuPy.

use crate::support::{Capture, GPU_REPRO, Need, source};

const TORCH: Need = Need::Package("torch");
const TRITON: Need = Need::Package("triton");

pub const TESTS: &[(&str, Need, fn())] = &[
    ("torch::tensors_in_a_large_block", TORCH, || {
        _ = torch("add", "CUDAFunctor_add").replays_identically().takes_under(32)
    }),
    ("torch::sum_in_a_large_block", TORCH, || {
        _ = torch("total", "reduce_kernel").replays_identically().takes_under(32)
    }),
    ("torch::softmax_in_time", TORCH, || in_time(torch("softmax", "(?i)softmax"))),
    ("torch::compiled_in_time", TRITON, || in_time(torch("compiled", "^triton_"))),
    ("torch::expandable_segments", TORCH, expandable_segments),
    ("torch::graph", TORCH, graph),
    ("torch::bad_index", TORCH, bad_index),
    ("cublas::f32_in_time", TORCH, || in_time(torch("sgemm", "gemm"))),
    ("cublas::bf16_in_time", TORCH, || in_time(torch("bf16-gemm", "gemm|nvjet"))),
    ("triton::wrong_softmax_in_time", TRITON, wrong_softmax),
    ("cupy::elementwise_in_time", Need::Package("cupy"), || {
        in_time(Capture::of(&[], &["python3", &source("arrays.py")]))
    }),
];

fn torch(scenario: &str, kernel: &str) -> Capture {
    Capture::of(&["--kernel", kernel], &["python3", &source("tensors.py"), scenario])
}

fn in_time(capture: Capture) {
    capture.replays_identically().takes_the_programs_time();
}

fn expandable_segments() {
    let variable = "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True";
    let program = ["env", variable, "python3", &source("tensors.py"), "sgemm"];
    Capture::of(&["--kernel", "gemm"], &program).replays_identically().takes_under(64);
}

fn graph() {
    let capture = Capture::of(&["--kernel", "Mul", "--launch", "2"], &["python3", &source("tensors.py"), "graph"]);
    assert!(capture.replays_identically().printed().contains("15.0\n"), "the program's own result changed");
}

fn bad_index() {
    let capture = Capture::of(&[], &["python3", &source("tensors.py"), "bad-index"]).gave("same_error", 1);
    assert_eq!(capture.report["error"], "CUDA_ERROR_ASSERT");
}

/// As a user would go on, by the case's own comments.
fn wrong_softmax() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/row_softmax.py");
    let capture = Capture::of(&["--kernel", "row_softmax"], &["python3", example]).replays_identically();
    let case = capture.case();
    let advice =
        |key: &str| case.lines().find_map(|line| line.strip_prefix("#   ").filter(|line| line.starts_with(key)));
    let (start, _) = case.split_once("\nsymptom:").unwrap();
    let start = start.replace("\nbuffers:\n", &format!("\nbuffers:\n  {}\n", advice("want").unwrap()));
    let edited = format!("{start}\nsymptom:\n  {}\nexpected: reproduced\n", advice("- ").unwrap());
    std::fs::write(capture.folder.path().join("it.yaml"), edited).unwrap();
    let script = include_str!("../../examples/softmax_reference.py").replace("softmax-files", "it-files");
    std::fs::write(capture.folder.path().join("reference.py"), script).unwrap();
    capture.then("python3", "reference.py", 0);
    assert!(capture.then(GPU_REPRO, "run it.yaml", 0).contains("worst"));
    capture.takes_the_programs_time();
}
