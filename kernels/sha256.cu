// SHA-256 (FIPS 180-4) twice: as a direct port of CPU code, and written for the GPU.
//
// In both kernels thread i hashes the i-th of `count` messages, which lie end to end and have
// `length` bytes each, and writes the i-th digest of 32 bytes. Any length and alignment will do.

#include <stdint.h>

__constant__ const uint32_t INITIAL_STATE[8] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};

__constant__ const uint32_t ROUND_CONSTANTS[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

__device__ uint32_t rotate(uint32_t x, int bits) { return __funnelshift_r(x, x, bits); }
__device__ uint32_t swap_bytes(uint32_t x) { return __byte_perm(x, 0, 0x0123); }

__device__ uint32_t choose(uint32_t x, uint32_t y, uint32_t z) { return (x & y) ^ (~x & z); }
__device__ uint32_t majority(uint32_t x, uint32_t y, uint32_t z) { return (x & y) ^ (x & z) ^ (y & z); }
__device__ uint32_t big_sigma0(uint32_t x) { return rotate(x, 2) ^ rotate(x, 13) ^ rotate(x, 22); }
__device__ uint32_t big_sigma1(uint32_t x) { return rotate(x, 6) ^ rotate(x, 11) ^ rotate(x, 25); }
__device__ uint32_t small_sigma0(uint32_t x) { return rotate(x, 7) ^ rotate(x, 18) ^ (x >> 3); }
__device__ uint32_t small_sigma1(uint32_t x) { return rotate(x, 17) ^ rotate(x, 19) ^ (x >> 10); }

// ---- The direct port. Its arrays are indexed at run time, so they live in local memory. ----

struct Hasher {
    uint32_t state[8];
    uint8_t block[64];
    int filled;
};

__device__ void compress_bytes(Hasher& hasher) {
    uint32_t w[64];
#pragma unroll 1
    for (int i = 0; i < 16; i++) {
        const uint8_t* bytes = hasher.block + 4 * i;
        w[i] = uint32_t(bytes[0]) << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
    }
#pragma unroll 1
    for (int i = 16; i < 64; i++) w[i] = w[i - 16] + small_sigma0(w[i - 15]) + w[i - 7] + small_sigma1(w[i - 2]);

    uint32_t* state = hasher.state;
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
#pragma unroll 1
    for (int i = 0; i < 64; i++) {
        uint32_t t1 = h + big_sigma1(e) + choose(e, f, g) + ROUND_CONSTANTS[i] + w[i];
        uint32_t t2 = big_sigma0(a) + majority(a, b, c);
        h = g, g = f, f = e, e = d + t1;
        d = c, c = b, b = a, a = t1 + t2;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

__device__ void append(Hasher& hasher, uint8_t byte) {
    hasher.block[hasher.filled++] = byte;
    if (hasher.filled == 64) {
        compress_bytes(hasher);
        hasher.filled = 0;
    }
}

__global__ void sha256_bytes(const uint8_t* messages, uint64_t length, uint32_t count, uint32_t* digests) {
    uint64_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    if (thread >= count) return;

    Hasher hasher;
    hasher.filled = 0;
    for (int i = 0; i < 8; i++) hasher.state[i] = INITIAL_STATE[i];

    for (uint64_t i = 0; i < length; i++) append(hasher, messages[thread * length + i]);
    append(hasher, 0x80);
    while (hasher.filled != 56) append(hasher, 0);
    for (int shift = 56; shift >= 0; shift -= 8) append(hasher, uint8_t(length * 8 >> shift));

    for (int i = 0; i < 8; i++) digests[thread * 8 + i] = swap_bytes(hasher.state[i]);
}

// ---- For the GPU. Whole words and unrolled loops keep everything in registers. ----

// Not const, so that the compiler cannot fold the multiplication in `add`.
__constant__ uint32_t one = 1;

// Rotations and logic saturate the integer pipe. From Volta on, integer multiply-add runs on
// another pipe, which would sit idle: x * 1 + y moves the additions there.
__device__ __forceinline__ uint32_t add(uint32_t x, uint32_t y) {
#if __CUDA_ARCH__ >= 700
    uint32_t sum;
    asm("mad.lo.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(x), "r"(one), "r"(y));
    return sum;
#else
    return x + y;
#endif
}

// `w` holds the block, and then the last 16 words of the message schedule.
__device__ __forceinline__ void compress_words(uint32_t (&state)[8], uint32_t (&w)[16]) {
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
#pragma unroll
    for (int i = 0; i < 64; i++) {
        uint32_t& word = w[i % 16];
        if (i >= 16) {
            word = add(add(word, w[(i - 7) % 16]), small_sigma0(w[(i - 15) % 16]));
            word = add(word, small_sigma1(w[(i - 2) % 16]));
        }
        // A multiply-add takes one constant only, so the round's is added the plain way.
        uint32_t t1 = add(add(add(word + ROUND_CONSTANTS[i], h), choose(e, f, g)), big_sigma1(e));
        uint32_t t2 = add(big_sigma0(a), majority(a, b, c));
        h = g, g = f, f = e, e = add(d, t1);
        d = c, c = b, b = a, a = add(t1, t2);
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

__device__ __forceinline__ void load_aligned(const uint8_t* block, uint32_t (&w)[16]) {
#pragma unroll
    for (int i = 0; i < 4; i++) {
        uint4 words = __ldg(reinterpret_cast<const uint4*>(block) + i);
        w[4 * i + 0] = swap_bytes(words.x);
        w[4 * i + 1] = swap_bytes(words.y);
        w[4 * i + 2] = swap_bytes(words.z);
        w[4 * i + 3] = swap_bytes(words.w);
    }
}

// The message has `left` bytes from the start of this block on; after them come 0x80 and zeros.
__device__ __forceinline__ void load_padded(const uint8_t* block, int left, uint32_t (&w)[16]) {
#pragma unroll
    for (int i = 0; i < 16; i++) {
        w[i] = 0;
        if (4 * i > left) continue;
#pragma unroll 1
        for (int at = 4 * i; at < 4 * i + 4; at++) {
            w[i] = w[i] << 8 | (at < left ? block[at] : at == left ? 0x80 : 0);
        }
    }
}

__global__ void sha256_words(const uint8_t* messages, uint64_t length, uint32_t count, uint32_t* digests) {
    uint64_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    if (thread >= count) return;

    uint32_t state[8];
#pragma unroll
    for (int i = 0; i < 8; i++) state[i] = INITIAL_STATE[i];

    const uint8_t* block = messages + thread * length;
    bool is_aligned = reinterpret_cast<uint64_t>(block) % sizeof(uint4) == 0;
    // The padding takes at least 9 bytes: 0x80, and the length in bits.
    for (int64_t left = length; left > -9; left -= 64, block += 64) {
        uint32_t w[16];
        if (is_aligned && left >= 64) {
            load_aligned(block, w);
        } else {
            load_padded(block, left < 64 ? int(left) : 64, w);
            if (left <= 64 - 9) w[14] = uint32_t(length >> 29), w[15] = uint32_t(length << 3);
        }
        compress_words(state, w);
    }

#pragma unroll
    for (int i = 0; i < 8; i++) digests[thread * 8 + i] = swap_bytes(state[i]);
}
