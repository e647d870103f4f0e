// Kernels that show what the harness did. Unless a comment says otherwise, each is for one thread.

#include <stdint.h>
#include <stdio.h>

// One thread for each element.
template <class T>
__global__ void twice(const T* input, T* output) {
    output[threadIdx.x] = input[threadIdx.x] * 2;
}

__global__ void add_to(uint32_t* total, uint32_t amount) { *total += amount; }

__global__ void store(uint64_t* address, uint64_t value) { *address = value; }

// One thread for each line.
__global__ void print_squares(float half) { printf("square %d is %d, half is %.2f\n", threadIdx.x, threadIdx.x * threadIdx.x, half); }

// Each element holds 0, but the next read has to wait to learn that. Reads bypass L1.
__global__ void chase(const uint32_t* table, uint32_t size, uint32_t stride, uint32_t* end) {
    uint32_t at = 0;
    while (at < size) at += stride + __ldcg(table + at);
    *end = at;
}
