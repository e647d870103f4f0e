// The harness's own kernels. Each ends by itself, well inside a display watchdog's limit.
// A `//#` line starts a part, and an export takes the parts that it needs.

//# round_to_16_bits
// The bits of the nearest f16 (11 significant digits) or bf16 (8), ties to even. It needs none of CUDA's headers.
__host__ __device__ inline unsigned short round_to_16_bits(double value, int digits) {
    const int bias = (1 << (15 - digits)) - 1, infinity = (2 * bias + 1) << (digits - 1);
    const int sign = copysign(1.0, value) < 0 ? 0x8000 : 0;
    if (value != value) return sign | infinity | 1 << (digits - 2);
    const int exponent = int(fmin(fmax(logb(value), 1.0 - bias), 1.0 + bias));
    const double significand = rint(ldexp(fabs(value), digits - 1 - exponent));
    return sign | int(fmin(significand + ((exponent + bias - 1) << (digits - 1)), double(infinity)));
}

//# gpu_repro_fill
// A fill that gives any element from its index.
struct FillFormula {
    unsigned long long word;       // the eight bytes to repeat, or the seed
    unsigned long long low, span;  // of a random fill; for floats, the bits of doubles
    unsigned mode;                 // 0 constant, 1 ramp, 2 random (SplitMix64)
    unsigned size;                 // of an element, in bytes
    unsigned float_digits;         // bits of the significand; 0 for integers
};

__device__ inline unsigned long long fill_float(const FillFormula& f, double value) {
    if (f.size == 2) return round_to_16_bits(value, f.float_digits);
    return f.size == 4 ? (unsigned long long)__float_as_uint((float)value) : __double_as_longlong(value);
}

__device__ inline unsigned long long fill_element(const FillFormula& f, unsigned long long index) {
    if (f.mode == 0) return f.word >> (index * f.size % 8 * 8);
    if (f.mode == 1) return f.float_digits ? fill_float(f, (double)index) : index;
    unsigned long long bits = f.word + (index + 1) * 0x9e3779b97f4a7c15ull;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ull;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebull;
    bits ^= bits >> 31;
    if (!f.float_digits) return f.span == 0 ? bits : f.low + __umul64hi(bits, f.span);
    double fraction = (double)(bits >> (64 - f.float_digits)) / (double)(1ull << f.float_digits);
    return fill_float(f, fma(fraction, __longlong_as_double(f.span), __longlong_as_double(f.low)));
}

// Writes elements `first` to `end - 1`, one a thread.
extern "C" __global__ void gpu_repro_fill(void* buffer, unsigned long long first, unsigned long long end,
                                          FillFormula f) {
    unsigned long long index = first + (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= end) return;
    unsigned long long bits = fill_element(f, index);
    if (f.size == 1) ((unsigned char*)buffer)[index] = (unsigned char)bits;
    if (f.size == 2) ((unsigned short*)buffer)[index] = (unsigned short)bits;
    if (f.size == 4) ((unsigned*)buffer)[index] = (unsigned)bits;
    if (f.size == 8) ((unsigned long long*)buffer)[index] = bits;
}

//# wall_clock_ns
__device__ inline unsigned long long wall_clock_ns() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

//# gpu_repro_hold
// Blocks its stream while the host queues a step, so that launch latency stays out of the step's time. It spins until
// the host raises flags[0] to `ticket`. That would deadlock if the host first waited for the stream, as in a sync or on
// a full launch queue, so after 0.4 s it gives up and sets flags[1].
extern "C" __global__ void gpu_repro_hold(volatile unsigned long long* flags, unsigned long long ticket) {
    unsigned long long start = wall_clock_ns();
    while (flags[0] < ticket) {
        if (wall_clock_ns() - start > 400000000ull) {
            flags[1] = 1;
            return;
        }
    }
}

//# gpu_repro_lead_in
// A hold for one call. Without it, an idle card records the start event at once, and the step is charged the time
// that the call takes to arrive. It gives up after 1 ms, which costs only that head start.
extern "C" __global__ void gpu_repro_lead_in(volatile unsigned long long* flags, unsigned long long ticket) {
    unsigned long long start = wall_clock_ns();
    while (flags[0] < ticket && wall_clock_ns() - start < 1000000ull) {}
}

//# gpu_repro_lost_time
// Polls the clock for `span_ns`. A gap of over 0.1 ms is a time slice that went to another process.
// Writes the nanoseconds lost, those elapsed, and the shortest and the longest gap.
extern "C" __global__ void gpu_repro_lost_time(unsigned long long* result, unsigned long long span_ns) {
    unsigned long long start = wall_clock_ns(), last = start, lost = 0, shortest = ~0ull, longest = 0;
    while (last - start < span_ns) {
        unsigned long long now = wall_clock_ns(), gap = now - last;
        if (gap > 100000) lost += gap, shortest = min(shortest, gap), longest = max(longest, gap);
        last = now;
    }
    result[0] = lost;
    result[1] = last - start;
    result[2] = shortest;
    result[3] = longest;
}
