/* The twin of matmul.cl. */
__global__ void matmul(const float *a, const float *b, float *c, int inner, int width)
{
    size_t row = blockIdx.x * blockDim.x + threadIdx.x;
    size_t column = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0.0f;

    for (size_t j = 0; j < inner; j++)
        sum += a[row * inner + j] * b[j * width + column];
    c[row * width + column] = sum;
}
