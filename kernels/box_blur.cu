// A 9x9 mean filter, written with the small helpers that an optimiser inlines and -G does not.

#include <stdint.h>

constexpr int RADIUS = 4;

__device__ int clamp_index(int index, int size) { return min(max(index, 0), size - 1); }

__global__ void box_blur(const uint8_t* image, float* blurred, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    int sum = 0;
    for (int dy = -RADIUS; dy <= RADIUS; dy++) {
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            sum += image[clamp_index(y + dy, height) * width + clamp_index(x + dx, width)];
        }
    }
    constexpr int SIDE = 2 * RADIUS + 1;
    blurred[y * width + x] = sum * (1.0f / (SIDE * SIDE));
}
