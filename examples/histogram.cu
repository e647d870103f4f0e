// Counts values into bins. With the argument `atomic` it adds with atomicAdd, and otherwise with +=.
#include <cstdio>
#include <cstring>

#include "check_cuda.h"

constexpr unsigned VALUES = 1 << 20, BINS = 16, BLOCK = 256;

__global__ void count(unsigned* bins, bool atomic) {
    unsigned value = blockIdx.x * blockDim.x + threadIdx.x;
    if (atomic) {
        atomicAdd(&bins[value % BINS], 1);
    } else {
        bins[value % BINS] += 1;
    }
}

int main(int argc, char** argv) {
    unsigned counts[BINS], *bins, total = 0;
    CHECK_CUDA(cudaMalloc(&bins, sizeof counts));
    CHECK_CUDA(cudaMemset(bins, 0, sizeof counts));
    count<<<VALUES / BLOCK, BLOCK>>>(bins, argc > 1 && strcmp(argv[1], "atomic") == 0);
    CHECK_CUDA(cudaGetLastError());
    CHECK_CUDA(cudaMemcpy(counts, bins, sizeof counts, cudaMemcpyDeviceToHost));
    for (unsigned in_bin : counts) total += in_bin;
    printf("counted %u of %u values\n", total, VALUES);
}
