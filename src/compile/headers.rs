//! NVRTC has no C headers. These stand in for the ones that kernels usually include.

const C_BASICS: &str = include_str!("c_basics.h");

/// All of them are `c_basics.h`. The functions that they would declare are built into NVRTC.
const C_HEADERS: [&str; 13] = [
    "stdint", "stddef", "stdio", "stdlib", "string", "math", "float", "limits", "assert", "inttypes", "stdbool",
    "time", "ctype",
];
/// NVRTC has the device side of these built in.
const CUDA_HEADERS: [&str; 9] = [
    "cuda.h",
    "cuda_runtime.h",
    "cuda_runtime_api.h",
    "device_launch_parameters.h",
    "device_functions.h",
    "vector_types.h",
    "vector_functions.h",
    "builtin_types.h",
    "math_functions.h",
];

/// Whether including any of them gives this macro or type.
pub fn declares(name: &str) -> bool {
    let (as_macro, as_type) = (format!("#define {name} "), format!(" {name};"));
    C_BASICS
        .lines()
        .any(|line| line.starts_with(&as_macro) || (line.starts_with("typedef") && line.ends_with(&as_type)))
}

/// Name and text.
pub fn supplied() -> impl Iterator<Item = (String, String)> {
    let c_names = C_HEADERS.iter().flat_map(|stem| [format!("{stem}.h"), format!("c{stem}")]);
    let aliases =
        c_names.chain(CUDA_HEADERS.map(String::from)).map(|name| (name, "#include <gpu_repro_c_basics.h>\n".into()));
    aliases.chain([("gpu_repro_c_basics.h".into(), C_BASICS.into())])
}
