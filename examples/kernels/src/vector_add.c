/* One block of a CUDA-style kernel, with its threads run one after another. */

static void thread(const double *a, const double *b, double *c, int n, int i) {
    if (i < n)
        c[i] = a[i] + b[i];
}

/* Each entry of `args` points at one argument, so those for the arrays point at pointers. */
void vector_add(void **args) {
    const double *a = *(const double **)args[0];
    const double *b = *(const double **)args[1];
    double *c = *(double **)args[2];
    int n = *(int *)args[3];
    int block_index = *(int *)args[4];
    int block_size = *(int *)args[5];

    for (int t = 0; t < block_size; t++)
        thread(a, b, c, n, block_index * block_size + t);
}
