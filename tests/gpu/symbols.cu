// Variables of the module, for buffers of `memory: symbol`. One thread for each element.

__constant__ int weights[4];
__device__ int offsets[4] = {100, 200, 300, 400};
__device__ int weighted[4];

__global__ void weigh() { weighted[threadIdx.x] = 2 * weights[threadIdx.x] + offsets[threadIdx.x]; }
