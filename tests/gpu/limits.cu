// Kernels that need more than a context gives by default.

#include <stdint.h>
#include <stdio.h>

// Each call holds 256 bytes across the next, and the compiler cannot tell how deep they go.
__device__ __noinline__ int descend(int depth) {
    volatile int frame[64];
    for (int i = 0; i < 64; i++) frame[i] = depth;
    int below = depth > 0 ? descend(depth - 1) : 0;
    return below + frame[below % 64];
}

__global__ void recurse(int depth, int* total) { *total = descend(depth); }

// The address escapes, so that the compiler keeps the call.
__global__ void allocate(uint64_t bytes, uint64_t* address) { *address = reinterpret_cast<uint64_t>(malloc(bytes)); }

__global__ void print_line() { printf("x\n"); }
