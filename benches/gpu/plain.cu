// What a person would write with nvcc alone, for gpu-repro to be measured against.
//
//   plain start          makes a context and ends
//   plain blur SIDE...   prints the median seconds of the filter at each size, a line each
//   plain busy           keeps the card busy until its standard input closes

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "box_blur.cu"

static void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "plain: %s\n", cudaGetErrorName(error));
    exit(1);
}

static double median_blur_seconds(int side) {
    const int warmup = 3, samples = 51;
    unsigned char* image;
    float* blurred;
    cudaEvent_t start, stop;
    check(cudaMalloc(&image, size_t(side) * side));
    check(cudaMalloc(&blurred, sizeof(float) * side * side));
    check(cudaMemset(image, 7, size_t(side) * side));
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    std::vector<float> milliseconds(warmup + samples);
    for (float& elapsed : milliseconds) {
        check(cudaEventRecord(start));
        box_blur<<<dim3(side / 32, side / 8), dim3(32, 8)>>>(image, blurred, side, side);
        check(cudaEventRecord(stop));
        check(cudaDeviceSynchronize());
        check(cudaEventElapsedTime(&elapsed, start, stop));
    }
    std::sort(milliseconds.begin() + warmup, milliseconds.end());
    return milliseconds[warmup + samples / 2] / 1e3;
}

__global__ void spin(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
}

static void keep_busy() {
    std::atomic<bool> is_wanted{true};
    std::thread listener([&] {
        while (getchar() != EOF) {}
        is_wanted = false;
    });
    puts("busy");
    fflush(stdout);
    while (is_wanted) {
        for (int launch = 0; launch < 10; launch++) spin<<<1024, 256>>>(10000000);
        check(cudaDeviceSynchronize());
    }
    listener.join();
}

int main(int count, char** arguments) {
    std::string mode = count > 1 ? arguments[1] : "start";
    check(cudaFree(nullptr));
    if (mode == "busy") keep_busy();
    for (int i = 2; mode == "blur" && i < count; i++) printf("%g\n", median_blur_seconds(atoi(arguments[i])));
}
