/* A routine: an ordinary function. */
float total(const float *a, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i];
    return sum;
}

/* A stencil: it finds its operands through holes, and ends with a jump to its continuation. */
extern const float hole_a[];
extern const int hole_n;
extern float hole_result;
__attribute__((visibility("hidden"))) void next(void); /* or clang for MIPS would call it */

void total_stencil(void) {
    hole_result = total(hole_a, hole_n);
    next();
}
