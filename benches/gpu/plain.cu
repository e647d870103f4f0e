// What a person would write with nvcc alone, for gpu-repro to be measured against.
//
//   plain start          makes a context and ends
//   plain blur SIDE...   prints the median seconds of the filter at each size, a line each
//   plain LOAD           loads the machine until its standard input closes, with one of:
//     busy               kernels without a pause, which take half of a shared card
//     bursts             a kernel of 2 ms every 18 ms
//     uploads            pinned uploads without a pause
//     threads            three spinning threads for each core

#include <algorithm>
#include <atomic>
#include <chrono>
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

__global__ void spin(unsigned long long nanoseconds) {
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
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
        // Queued behind other work, so that the launch's delay is no part of the time.
        spin<<<1, 1>>>(100000);
        check(cudaEventRecord(start));
        box_blur<<<dim3(side / 32, side / 8), dim3(32, 8)>>>(image, blurred, side, side);
        check(cudaEventRecord(stop));
        check(cudaDeviceSynchronize());
        check(cudaEventElapsedTime(&elapsed, start, stop));
    }
    std::sort(milliseconds.begin() + warmup, milliseconds.end());
    return milliseconds[warmup + samples / 2] / 1e3;
}

template <class Work>
static void repeat_until_input_closes(unsigned threads, Work work) {
    std::atomic<bool> is_wanted{true};
    std::vector<std::thread> workers;
    while (workers.size() < threads) {
        workers.emplace_back([&] {
            while (is_wanted) work();
        });
    }
    puts("started");
    fflush(stdout);
    while (getchar() != EOF) {}
    is_wanted = false;
    for (std::thread& worker : workers) worker.join();
}

static void keep_busy() {
    for (int launch = 0; launch < 10; launch++) spin<<<1024, 256>>>(5000000);
    check(cudaDeviceSynchronize());
}

static void burst() {
    spin<<<1024, 256>>>(2000000);
    check(cudaDeviceSynchronize());
    std::this_thread::sleep_for(std::chrono::milliseconds(16));
}

static void keep_uploading() {
    const size_t bytes = 256 << 20;
    void *on_host, *on_card;
    check(cudaMallocHost(&on_host, bytes));
    check(cudaMalloc(&on_card, bytes));
    repeat_until_input_closes(1, [&] { check(cudaMemcpy(on_card, on_host, bytes, cudaMemcpyHostToDevice)); });
}

int main(int count, char** arguments) {
    std::string mode = count > 1 ? arguments[1] : "start";
    if (mode == "threads") {
        repeat_until_input_closes(3 * std::thread::hardware_concurrency(), [] {});
        return 0;
    }
    check(cudaFree(nullptr));
    if (mode == "busy") repeat_until_input_closes(1, keep_busy);
    if (mode == "bursts") repeat_until_input_closes(1, burst);
    if (mode == "uploads") keep_uploading();
    for (int i = 2; mode == "blur" && i < count; i++) printf("%g\n", median_blur_seconds(atoi(arguments[i])));
}
