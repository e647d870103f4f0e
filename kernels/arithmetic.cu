// Floating-point arithmetic whose speed or result depends on spelling and on compiler flags.
// Each kernel takes one thread for each element.

#include <math.h>

__device__ int element() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Moves each value towards 1 in small steps.
__global__ void relax(const float* input, float* output, int steps) {
    float x = input[element()];
    for (int i = 0; i < steps; i++) x = x * 0.9999f + 0.0001f;
    output[element()] = x;
}

// Without the `f`, each step converts to double, computes in double and converts back.
__global__ void relax_unsuffixed(const float* input, float* output, int steps) {
    float x = input[element()];
    for (int i = 0; i < steps; i++) x = x * 0.9999 + 0.0001;
    output[element()] = x;
}

__global__ void power(const float* bases, float exponent, float* output) {
    output[element()] = powf(bases[element()], exponent);
}

// For whole exponents: keeps the sign away from powf.
__global__ void whole_power(const float* bases, int exponent, float* output) {
    float base = bases[element()];
    float size = powf(fabsf(base), exponent);
    output[element()] = exponent % 2 ? copysignf(size, base) : size;
}

__global__ void cubic(const float* input, float* output) {
    float x = input[element()];
    output[element()] = ((0.3f * x + 0.7f) * x + 1.1f) * x + 1.3f;
}

// The compiler never fuses these intrinsics.
__device__ float multiply_then_add(float a, float b, float c) { return __fadd_rn(__fmul_rn(a, b), c); }

__global__ void cubic_unfused(const float* input, float* output) {
    float x = input[element()];
    output[element()] = multiply_then_add(multiply_then_add(multiply_then_add(0.3f, x, 0.7f), x, 1.1f), x, 1.3f);
}
