// Row-major matrices, walked well and badly.

// Neighbouring threads take neighbouring elements. The grid is [side / block, rows], for rows of `side` elements.
__global__ void add_along_rows(const float* a, const float* b, float* sum, int side) {
    int row = blockIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    sum[row * side + column] = a[row * side + column] + b[row * side + column];
}

// Neighbouring threads are a row apart. The grid is [rows / block, side].
__global__ void add_down_columns(const float* a, const float* b, float* sum, int side) {
    int column = blockIdx.y, row = blockIdx.x * blockDim.x + threadIdx.x;
    sum[row * side + column] = a[row * side + column] + b[row * side + column];
}

// Each block of [32, 8] threads turns one tile over in shared memory, `turns` times;
// any odd number gives the transpose. Without padding, a column of the tile lies in one bank.
template <int PADDING>
__global__ void transpose(const float* matrix, float* transposed, int side, int turns) {
    constexpr int TILE = 32, BLOCK_ROWS = 8, PER_THREAD = TILE / BLOCK_ROWS;
    __shared__ float tile[TILE][TILE + PADDING];
    int x = threadIdx.x, y = threadIdx.y;

    float held[PER_THREAD];
    const float* from = matrix + blockIdx.y * TILE * side + blockIdx.x * TILE;
    for (int i = 0; i < PER_THREAD; i++) held[i] = from[(y + i * BLOCK_ROWS) * side + x];

    for (int turn = 0; turn < turns; turn++) {
        for (int i = 0; i < PER_THREAD; i++) tile[y + i * BLOCK_ROWS][x] = held[i];
        __syncthreads();
        for (int i = 0; i < PER_THREAD; i++) held[i] = tile[x][y + i * BLOCK_ROWS];
        __syncthreads();
    }

    float* to = transposed + blockIdx.x * TILE * side + blockIdx.y * TILE;
    for (int i = 0; i < PER_THREAD; i++) to[(y + i * BLOCK_ROWS) * side + x] = held[i];
}
