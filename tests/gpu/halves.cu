// The card's own conversions, to hold ours against. They are in PTX, since NVRTC may come without CUDA's headers.

// One thread for each element.
__global__ void narrow(const float* input, unsigned short* halves, unsigned short* bfloats) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(halves[threadIdx.x]) : "f"(input[threadIdx.x]));
#if __CUDA_ARCH__ >= 800
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bfloats[threadIdx.x]) : "f"(input[threadIdx.x]));
#endif
}

__global__ void widen(const unsigned short* halves, const unsigned short* bfloats, float* output) {
    asm("cvt.f32.f16 %0, %1;" : "=f"(output[2 * threadIdx.x]) : "h"(halves[threadIdx.x]));
    output[2 * threadIdx.x + 1] = __uint_as_float(unsigned(bfloats[threadIdx.x]) << 16);
}
