//! Kernels as people write them: signatures, includes, PTX, flags and mistakes.

use crate::support::{Printed, Sandbox, tools};

const SIGNATURES: &str = r#"#include <stdint.h>
enum class Mode : uint8_t { Fast, Exact };
struct Padded { uint8_t tag; double weight; int16_t corners[2]; const float* source; };
__global__ void scalars(int8_t, uint16_t, int, size_t, float, double, bool, Mode) {}
__global__ void pointers(const float* __restrict__, void*, int**) {}
__global__ void vectors(float2, uchar3) {}
__global__ void padded(Padded) {}
namespace inner { template <class T, int N> __global__ void typed(T) {} }
extern "C" __global__ void plain(uint8_t, float*) {}
"#;

fn write_case(sandbox: &Sandbox, kernel: &str, step: &str, rest: &str) {
    let buffers = "buffers: { data: { type: f32, len: 4 } }";
    let claim = "symptom: [main.ending == completed]\nexpected: reproduced";
    sandbox.write(
        "cases/case.yaml",
        format!("title: Kernels\nkernel: {kernel}\n{buffers}\nsteps:\n  - {step}\n{rest}\n{claim}"),
    );
}

#[track_caller]
fn check(sandbox: &Sandbox, source: &str, step: &str, rest: &str) -> Printed {
    write_case(sandbox.write("kernels/kernel.cu", source), "kernel.cu", step, rest);
    sandbox.run("check")
}

/// The arguments that the driver got for parameters of these sizes; numbers are little-endian.
#[track_caller]
fn arguments_given(sandbox: Sandbox, sizes: &str) -> String {
    let sandbox = sandbox.env("LIBCUDA_FIXTURE_PARAMETERS", sizes);
    sandbox.run("run").exits(0).says("observed reproduced");
    let calls = sandbox.take_calls().join("\n");
    let launch = calls.lines().find(|call| call.starts_with("cuLaunchKernel")).unwrap();
    launch.split_once("legacy, ").unwrap().1.trim_end_matches(')').into()
}

#[test]
#[needs(Cc, Nvrtc)]
fn arguments_take_their_types_from_the_signature() {
    for (kernel, args, sizes, expected) in [
        (
            "scalars",
            "-2, 65535, -1, 1 KiB, 1, 1, true, 1",
            "1 2 4 8 4 8 1 1",
            "fe, ffff, ffffffff, 0004000000000000, 0000803f, 000000000000f03f, 01, 01",
        ),
        ("pointers", "data + 3, data, null", "p p p", "device1+12, device1, null"),
        ("vectors", "[1, -2], [1, 2, 3]", "8 3", "0000803f000000c0, 010203"),
        ("padded", "[7, 2, [1, -1], null]", "32", "070000000000000000000000000000400100ffff000000000000000000000000"),
        ("inner::typed<short, 2>", "258", "2", "0201"),
        ("inner::typed<double, 2>", "2", "8", "0000000000000040"),
        ("plain", "255, data", "1 p", "ff, device1"),
    ] {
        let sandbox = Sandbox::with_card();
        check(&sandbox, SIGNATURES, &format!("{{ launch: '{kernel}', args: [{args}] }}"), "").exits(0);
        assert_eq!(arguments_given(sandbox, sizes), expected, "{kernel}");
    }
}

#[test]
#[needs(Cc, Nvrtc, CudaHeaders)]
fn half_precision_arguments_are_numbers() {
    let sandbox = Sandbox::with_card();
    let source = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n__global__ void work(half, __nv_bfloat16, half2) {}";
    let launch = |args| check(&sandbox, source, &format!("{{ launch: work, args: [{args}] }}"), "");
    launch("70000, 1, [1, 1]").exits(2).says("7e4 is too large for f16");
    launch("1, -2, [0.5, 2]").exits(0);
    assert_eq!(arguments_given(sandbox, "2 2 4"), "003c, 00c0, 00380040");
}

#[test]
#[needs(Nvrtc)]
fn a_wrong_name_count_kind_or_range_is_found_before_anything_runs() {
    let sandbox = Sandbox::with_compiler();
    for (step, message) in [
        ("plain, args: [1]", "`plain` takes 2 arguments, but gets 1"),
        ("plain, args: [data, data]", "expected a number (u8), found the buffer `data`"),
        ("plain, args: [1, 2]", "expected a buffer, found the number 2"),
        ("plain, args: [256, data]", "256"),
        ("plain, args: [-1, data]", "the kernel is plain(u8, pointer)"),
        ("plain, args: [1.5, data]", "1.5"),
        ("vectors, args: [[1, 2, 3], [1, 2, 3]]", "expected a list, [f32, f32], found a list of 3"),
        ("vectors, args: [[1e39, 2], [1, 2, 3]]", "f32"),
        ("plane", "`plain`"),
        ("typed", "a template needs its arguments"),
    ] {
        check(&sandbox, SIGNATURES, &format!("{{ launch: {step} }}"), "")
            .exits(2)
            .says(message)
            .says("cases/case.yaml:5:");
    }
}

#[test]
#[needs(Nvrtc, CudaHeaders)]
fn the_usual_includes_work() {
    let sandbox = Sandbox::with_compiler();
    for (headers, statement) in [
        ("stdio.h stdint.h float.h math.h", r#"printf("%f", fminf(FLT_MAX, INFINITY) * M_PI * UINT32_MAX);"#),
        ("math.h", "constexpr float odd = NAN; static_assert(odd != odd && HUGE_VAL > DBL_MAX, \"\");"),
        ("cstdint cmath cstdio cassert climits", "assert(std::sqrt(*data) < std::int64_t{INT_MAX});"),
        ("cuda_runtime.h device_launch_parameters.h", "*data = make_float2(1, threadIdx.x).y;"),
        (
            "stdint.h cuda_fp16.h cuda_bf16.h",
            "*data = __half2float(__float2half(*data)) + (float)__nv_bfloat16(*data);",
        ),
        ("stdint.h cooperative_groups.h", "cooperative_groups::this_thread_block().sync();"),
        (
            "algorithm limits type_traits utility array tuple cmath cstdint",
            "*data = std::max(std::sqrt(*data), std::numeric_limits<float>::min()) + std::is_same<int, std::int32_t>::value;",
        ),
        ("math_constants.h cuComplex.h", "*data = cuCabsf(make_cuComplex(CUDART_PI_F, *data));"),
        ("stdint.h limits.h cuda/std/limits", "*data = cuda::std::numeric_limits<float>::max();"),
    ] {
        let includes: String = headers.split(' ').map(|header| format!("#include <{header}>\n")).collect();
        let source = format!("{includes}__global__ void work(float* data) {{ {statement} }}");
        check(&sandbox, &source, "{ launch: work, args: [data] }", "").exits(0).says("work in main, sm_75");
    }
}

#[test]
#[needs(Nvrtc, CudaHeaders)]
fn tensor_core_headers_work() {
    let sandbox = Sandbox::with_compiler();
    let source = "#include <mma.h>\nusing namespace nvcuda::wmma;\n\
        __global__ void work() { fragment<accumulator, 16, 16, 16, float> sum; fill_fragment(sum, 0.0f); }";
    check(&sandbox, source, "{ launch: work }", "").exits(0);
}

#[test]
#[needs(Cc, Nvrtc)]
fn the_authors_macros_do_not_disturb_reading_a_signature() {
    let sandbox = Sandbox::with_card();
    let source = "#define T short\n#define value amount\ntemplate <class U> __global__ void work(T value, U) {}";
    check(&sandbox, source, "{ launch: work<short>, args: [1, 2] }", "flags: [-DCount=3]").exits(0);
    assert_eq!(arguments_given(sandbox, "2 2"), "0100, 0200");
}

#[test]
#[needs(Cc, Nvrtc)]
fn ptx_goes_to_the_driver_as_it_is_written() {
    let sandbox = Sandbox::with_card();
    sandbox.write("cases/store.ptx", std::fs::read(tools::in_repository("tests/gpu/store.ptx")).unwrap());
    write_case(&sandbox, "store.ptx", "{ launch: store_some }", "");
    sandbox.run("check").exits(2).says("has no kernel `store_some`").says("`store_sum`");
    write_case(&sandbox, "store.ptx", "{ launch: store_sum, args: [data, 40, 2] }", "");
    assert_eq!(arguments_given(sandbox, "p 4 4"), "device1, 28000000, 00000040");
}

#[test]
#[needs(Cc, Nvrtc)]
fn the_target_is_the_cases_own_even_where_the_card_differs() {
    // The driver is newer than any NVRTC 13, so it takes the PTX of each.
    let sandbox = Sandbox::with_card().env("LIBCUDA_FIXTURE_SM", "86").env("LIBCUDA_FIXTURE_VERSION", "13990");
    for (setting, arch, image) in [
        ("", 860, "cubin"),
        ("arch: sm_90", 900, "cubin"),
        ("arch: compute_80", 800, "ptx"),
        ("flags: [-arch=sm_75]", 750, "ptx"),
    ] {
        let source = format!("static_assert(__CUDA_ARCH__ == {arch}, \"\");\n__global__ void work() {{}}");
        check(&sandbox, &source, "{ launch: work }", setting).exits(0);
        sandbox.run("run").exits(0);
        assert!(sandbox.take_calls().concat().contains(&format!("cuModuleLoadData({image})")), "{setting}");
    }
}

#[test]
#[needs(Nvrtc)]
fn pasted_nvcc_flags_are_translated_or_explained() {
    let sandbox = Sandbox::with_compiler();
    let with_flags = |line: &str| {
        let source = "static_assert(SIDE == 4, \"\");\n__global__ void work() {}";
        check(&sandbox, source, "{ launch: work }", &format!("flags: '{line}'"))
    };
    let pasted = "-O3 -std=c++14 -D SIDE=4 --use_fast_math -lineinfo -Xptxas -v -Xcompiler -fopenmp -lcublas \
        -gencode arch=compute_80,code=sm_80 -gencode arch=compute_86,code=sm_86 -maxrregcount 32 -o app";
    with_flags(pasted).exits(0).says("work in main, sm_80").says("`-O3` is left out: it applies to host code");
    for (flag, message) in [
        ("-rdc=true", "needs a linker"),
        ("--default-stream per-thread", "give steps a `stream`"),
        ("-o app --no-option", "the compiler does not take `--no-option`"),
        ("-Xptxas --no-option", "the compiler does not take `--no-option`"),
        ("-std=c++99", "the compiler does not take `-std=c++99`"),
        ("kernel.cu", "is not a flag"),
    ] {
        with_flags(&format!("-O3 {flag} -DSIDE=4")).exits(2).says(message).says("cases/case.yaml:6:");
    }
}

#[test]
#[needs(Nvrtc)]
fn a_compiler_error_points_into_the_file_that_has_it() {
    let sandbox = Sandbox::with_compiler();
    sandbox.write("kernels/helper.h", "\n__device__ int helper() { return missing; }");
    for (source, place, message) in [
        ("__global__ void work() {\n    int x = nowhere;\n}", "kernels/kernel.cu:2:13", "\"nowhere\" is undefined"),
        ("#include \"helper.h\"\n__global__ void work() {}", "kernels/helper.h:2:34", "\"missing\" is undefined"),
        ("#include <iostream>\n__global__ void work() {}", "kernels/kernel.cu:1:", "new NAME --from FILE"),
        ("#include <absent.h>\n__global__ void work() {}", "kernels/kernel.cu:1:", "C's basic headers"),
        ("__global__ void work() { uint x; }", "kernels/kernel.cu:1:26", "add `#include <cuda_runtime.h>`"),
        ("__global__ void work() {}\nint main() {}", "kernels/kernel.cu:2:", "device code only"),
    ] {
        check(&sandbox, source, "{ launch: work }", "").exits(2).says(place).says(message);
    }
}
