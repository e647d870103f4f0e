// Chains of reads from a table of 128-byte rows, where each row decides which is read next.
// Eight neighbouring threads share a chain, and each reads 16 bytes of the row.

#include <stdint.h>

constexpr int LANES = 8;

__device__ uint32_t scramble(uint32_t x) {
    x = (x ^ x >> 16) * 0x9e3779b1u;
    return x ^ x >> 15;
}

// The block size must be a multiple of 32.
__global__ void random_reads(const uint4* table, uint32_t rows, int reads, uint32_t* hashes) {
    uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    uint32_t hash = scramble(thread + 1);
    for (int i = 0; i < reads; i++) {
        uint64_t row = __umulhi(__shfl_sync(0xffffffff, hash, i % LANES, LANES), rows);
        uint4 words = table[row * LANES + thread % LANES];
        hash = scramble(hash + (words.x ^ words.y) + (words.z ^ words.w));
    }
    hashes[thread] = hash;
}
