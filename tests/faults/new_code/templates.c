/* These need no patching. The test turns each into an array of bytes, for copier.c. */
int same(const int *a) {
    return *a;
}

int negated(const int *a) {
    return -*a;
}

int with_the_next(const volatile int *a) {
    (void)a[1];
    return *a < 0 ? -*a : *a;
}

int from_the_middle(const int *a) {
    return *(const volatile int *)((const char *)a + 1);
}

int spin(const volatile int *turns) {
    for (int i = 0; i < *turns; i++) {
    }
    return 0;
}
