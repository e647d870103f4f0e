// Small kernels for cases whose subject is what happens around a launch.

#include <stdint.h>

__global__ void scale(const float* input, float* output, float factor, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) output[i] = input[i] * factor;
}

// For one thread.
__global__ void increment(uint32_t* counter) { *counter += 1; }

__device__ uint64_t now_ns() {
    uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

// Takes the same time on any card, and leaves the rest of the card free. For one thread.
__global__ void spin(uint64_t duration_ns, uint32_t* done) {
    uint64_t start = now_ns();
    while (now_ns() - start < duration_ns) {}
    *done = 1;
}
