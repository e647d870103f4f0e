// Calls that fail and kernels that fault, among others that do not.
#include "common.cuh"
#include <cassert>
#include <thread>

__global__ void gather(float* data, size_t at) { data[threadIdx.x] = data[at]; }
__global__ void checked(int index) { assert(index < 10); }
__global__ void tiled(float* data) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = 1;
  data[threadIdx.x] = tile[0];
}

template <class Launch> void amid_work(Launch launch) {
  float* data = zeros<float>(WORK_ITEMS);
  main_work();
  for (int i = 0; i < 3; i++) work(data, 1000);
  launch(data);
  for (int i = 0; i < 3; i++) work(data, 1000);
}

void fault(bool mended) {
  amid_work([&](float* data) { gather<<<1, 32>>>(data, mended ? 0 : 1ull << 40); });
}
// The faulting launch is made after the wait that reports it has begun.
void fault_in_thread(bool mended) {
  float* data = zeros<float>(WORK_ITEMS);
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  gather<<<1, 32>>>(data, 0);
  CHECK(cudaDeviceSynchronize());
  std::thread other([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    gather<<<1, 32, 0, stream>>>(data, mended ? 0 : 1ull << 40);
  });
  main_work();
  other.join();
}
void failed_assert(bool mended) {
  amid_work([&](float*) { checked<<<1, 1>>>(mended ? 0 : 10); });
}
void empty_grid(bool mended) {
  amid_work([&](float* data) { gather<<<mended, 32>>>(data, 0); });
}
void large_block(bool mended) {
  amid_work([&](float* data) { gather<<<1, mended ? 1024 : 2048>>>(data, 0); });
}
void large_shared(bool mended) {
  if (mended) CHECK(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 56 << 10));
  amid_work([&](float* data) { tiled<<<1, 32, 56 << 10>>>(data); });
}

// 1,024 threads cannot each have its registers.
__global__ void greedy(float* data) {
  float held[100];
#pragma unroll
  for (int i = 0; i < 100; i++) held[i] = ((volatile float*)data)[i];
#pragma unroll
  for (int i = 0; i < 100; i++) ((volatile float*)data)[i] = held[99 - i];
}
void many_registers(bool mended) {
  amid_work([&](float* data) { greedy<<<1, mended ? 128 : 1024>>>(data); });
}

void cooperative(bool mended) {
  amid_work([&](float* data) {
    size_t at = 0;
    void* arguments[] = {&data, &at};
    cudaLaunchCooperativeKernel((void*)gather, mended ? 1 : 1 << 20, 32, arguments);
  });
}

void registered(bool mended) {
  void* memory = aligned_alloc(4096, 1 << 20);
  CHECK(cudaHostRegister(memory, 1 << 20, 0));
  if (mended) CHECK(cudaHostUnregister(memory));
  CHECK(cudaHostRegister(memory, 1 << 20, 0));
  main_work();
}

void early_timer(bool mended) {
  float *data = zeros<float>(WORK_ITEMS), milliseconds;
  cudaEvent_t start, stop;
  for (auto event : {&start, &stop}) CHECK(cudaEventCreate(event));
  CHECK(cudaEventRecord(start));
  work(data, 100000);
  CHECK(cudaEventRecord(stop));
  while (mended && cudaEventQuery(stop) == cudaErrorNotReady) {}
  CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
  main_work();
}

void captured_wait(bool mended) {
  float* data = zeros<float>(WORK_ITEMS);
  cudaStream_t stream;
  cudaGraph_t graph;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work(data, 1, stream);
  if (!mended) CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaStreamEndCapture(stream, &graph));
  main_work();
}

int main(int argc, char** argv) {
  return run_named(argc, argv,
                   {{"fault", fault}, {"assert", failed_assert}, {"empty-grid", empty_grid},
                    {"large-block", large_block}, {"large-shared", large_shared}, {"registered", registered},
                    {"many-registers", many_registers}, {"cooperative", cooperative},
                    {"early-timer", early_timer}, {"captured-wait", captured_wait},
                    {"fault-in-thread", fault_in_thread}});
}
