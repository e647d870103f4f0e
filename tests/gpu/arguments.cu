// Kernels that write down the arguments they were given. Each is for one thread.

#include <stdint.h>

__global__ void integers(int8_t a, uint8_t b, int16_t c, uint16_t d, int32_t e, uint32_t f, int64_t g, int64_t* out) {
    out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = f, out[6] = g;
}

__global__ void reals(float a, double b, bool yes, bool no, const float* nothing, double* out) {
    out[0] = a, out[1] = b, out[2] = yes, out[3] = no, out[4] = nothing == nullptr;
}

// The byte in front tests that each vector is aligned.
__global__ void vectors(uint8_t a, float4 b, int3 c, double2 d, double* out) {
    out[0] = a, out[1] = b.x, out[2] = b.w, out[3] = c.x, out[4] = c.z, out[5] = d.x, out[6] = d.y;
}

// Has gaps between its fields, an array, a nested struct and a pointer.
struct Record {
    uint8_t tag;
    double weight;
    int16_t corners[3];
    struct {
        float low, high;
    } range;
    const uint32_t* source;
};

__global__ void record(Record given, double* out) {
    out[0] = given.tag, out[1] = given.weight, out[2] = given.corners[0], out[3] = given.corners[2];
    out[4] = given.range.low, out[5] = given.range.high, out[6] = *given.source;
}

namespace nested {
template <class T, int FACTOR>
__global__ void multiply(T value, T* out) {
    *out = value * FACTOR;
}
}  // namespace nested

extern "C" __global__ void plain_c(uint64_t value, uint64_t* out) { *out = value; }
