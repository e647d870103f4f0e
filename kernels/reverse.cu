// Reverses an array through shared memory, in one block. The first 16 KiB go through a static
// array, and the rest through dynamic shared memory, which the launch must provide.

#include <stdint.h>

constexpr int STATIC_WORDS = 4096;

__global__ void reverse(const uint32_t* input, uint32_t* reversed, int n) {
    __shared__ uint32_t head[STATIC_WORDS];
    extern __shared__ uint32_t tail[];
    auto slot = [&](int i) { return i < STATIC_WORDS ? &head[i] : &tail[i - STATIC_WORDS]; };

    for (int i = threadIdx.x; i < n; i += blockDim.x) *slot(i) = input[i];
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) reversed[i] = *slot(n - 1 - i);
}
