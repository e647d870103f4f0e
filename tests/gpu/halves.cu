// CUDA's own conversions, to hold ours against.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

// One thread for each element.
__global__ void narrow(const float* input, __half* halves, __nv_bfloat16* bfloats) {
    halves[threadIdx.x] = __float2half_rn(input[threadIdx.x]);
    bfloats[threadIdx.x] = __float2bfloat16_rn(input[threadIdx.x]);
}

__global__ void widen(const __half* halves, const __nv_bfloat16* bfloats, float* output) {
    output[2 * threadIdx.x] = __half2float(halves[threadIdx.x]);
    output[2 * threadIdx.x + 1] = __bfloat162float(bfloats[threadIdx.x]);
}
