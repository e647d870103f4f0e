// Adds value i to bin i % bins, with one thread for each value.

constexpr unsigned WHOLE_WARP = 0xffffffff;

__global__ void scatter_add(const float* values, float* totals, unsigned bins) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&totals[i % bins], values[i]);
}

// A warp whose values all go to one bin adds them up first. The block size must be a multiple of 32.
__global__ void scatter_add_by_warp(const float* values, float* totals, unsigned bins) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned bin = i % bins;
    float value = values[i];
    if (__all_sync(WHOLE_WARP, bin == __shfl_sync(WHOLE_WARP, bin, 0))) {
        for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(WHOLE_WARP, value, distance);
        if (threadIdx.x % 32 != 0) return;
    }
    atomicAdd(&totals[bin], value);
}
