// For one thread.

#include <assert.h>

__global__ void insist(int value) { assert(value > 0 && "a positive value"); }
