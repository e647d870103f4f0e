// Stirs a large state in each thread, as a proof-of-work hash does. Every word stays live from
// the first round to the last, so the kernel wants about 80 registers.

#include <stdint.h>

constexpr int WORDS = 72;

// The state can stay in registers only if UNROLL is WORDS: registers have no addresses, so each
// index must be known to the compiler.
template <int UNROLL>
__device__ __forceinline__ void stir(uint32_t* hashes, int rounds) {
    uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    uint32_t state[WORDS];
#pragma unroll UNROLL
    for (int i = 0; i < WORDS; i++) state[i] = thread * 0x9e3779b9u + i;

    uint32_t carry = thread;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll UNROLL
        for (int i = 0; i < WORDS; i++) {
            state[i] += __funnelshift_l(carry, carry, 7);
            carry ^= state[i];
        }
    }
    hashes[thread] = carry;
}

__global__ void mix(uint32_t* hashes, int rounds) { stir<WORDS>(hashes, rounds); }

// The compiler works out the register limit from how the kernel will be launched.
template <int THREADS, int BLOCKS_PER_SM>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM) mix_bounded(uint32_t* hashes, int rounds) {
    stir<WORDS>(hashes, rounds);
}

__global__ void mix_rolled(uint32_t* hashes, int rounds) { stir<1>(hashes, rounds); }
