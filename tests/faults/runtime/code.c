/* Code that needs a runtime, and stencils that return. With -DRARE=7, inputs reach the rare paths. */
#ifndef RARE
#define RARE 99
#endif
#define NEVER 1000
/* On MIPS, clang jumps only to what is known to be in the same module. */
#define HIDDEN __attribute__((visibility("hidden")))

HIDDEN int runtime_other(int), runtime_function(int);
/* Or the compiler would load them ahead of the test. */
extern volatile int runtime_other_data[], runtime_data[];
extern volatile int hole_other, hole_unfilled;
HIDDEN int next(int), error(int), hole_next(int, int);
HIDDEN float hole_next_float(int, int, float);

int calls(int a) {
    return a == NEVER ? runtime_other(a) + 1 : a == RARE ? runtime_function(a) : a;
}

int calls_through_a_pointer(int a) {
    int (*volatile function)(int) = a == NEVER ? runtime_other : runtime_function;
    return a >= RARE && a % RARE == 0 ? function(a) : a;
}

int reads(int a) {
    return a == NEVER ? runtime_other_data[0] : a == RARE ? runtime_data[100] : a;
}

int writes(int a) {
    if (a == NEVER)
        runtime_other_data[0] = 1;
    if (a == RARE)
        runtime_data[1] = a;
    return a;
}

int compares(int a) {
    volatile int *volatile one = runtime_data, *volatile other = runtime_other_data;
    return one && other && one != other ? a : -1;
}

int stencil_calls(int a) {
    return next(a == RARE ? runtime_function(a) : a);
}

int stencil_reads(int a) {
    return next(a == RARE ? runtime_data[100] : a);
}

int fills_an_extern(__attribute__((unused)) int old) {
    return next(runtime_data[0]);
}

int uses_a_hole(int a) {
    return next(a == NEVER ? hole_other : a == RARE ? hole_unfilled : a);
}

int takes_a_hole_for_a_value(int a) {
    return next(a == RARE ? (int)(long)&hole_unfilled : a);
}

int jumps_elsewhere(int a) {
    if (a == RARE)
        return error(a);
    return next(a);
}

float returns(float a) {
    return RARE == 7 ? a : -a;
}

int *returns_an_address(int *top, int a) {
    return a == RARE ? top : top - 1;
}

float may_return_a_float(int a, int b, float x) {
    return a > b ? x : hole_next_float(a, b, x);
}

int may_return(int a, int b) {
    if (a > b)
        return RARE == 7 ? b : a;
    return hole_next(b, a);
}
