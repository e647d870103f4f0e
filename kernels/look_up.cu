// A table look-up that guards its index with an assertion, as embedding layers do. For one thread.

#include <assert.h>

__global__ void look_up(const float* table, int size, int index, float* found) {
    assert(index >= 0 && index < size);
    *found = table[index];
}
