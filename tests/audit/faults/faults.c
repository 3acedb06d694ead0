#define APART __attribute__((noinline))
#if defined(__clang__)
#define JUMP __attribute__((musttail)) return
#else
#define JUMP return
#endif

typedef int Next(int);
extern Next next, next_other, runtime_call, lost, lost_too;
extern Next *runtime_hook;
extern int operand;
static const int table[] __attribute__((section("odd"))) = {3, 1, 4, 1, 5};

int right_jumps(int a) { JUMP next(a + operand); }
int right_returns(int a) { return a + operand; }
int right_calls_the_runtime(int a) { JUMP next(runtime_call(a)); }
int right_calls_a_pointer(int a) { JUMP next(runtime_hook(a)); }

int right_branches(int a) {
    if (a < operand) {
        JUMP next_other(a);
    }
    JUMP next(a);
}

/* It hands its continuation on, and calls something else. */
int right_passes_it_on(int a) { return runtime_hook(runtime_call((int)(long)next)) + a; }

int undefined_symbol(int a) { JUMP next(lost(a)); }

static APART int needs_it(int a) { return lost(a) + 1; }
int undefined_symbol_in_a_helper(int a) { JUMP next(needs_it(a)); }

int tail_call(int a) { return next(a) + 1; }

int tail_call_on_one_path(int a) {
    if (a == operand) {
        return next_other(a) + 1;
    }
    JUMP next(a);
}

int tail_call_from_the_stack(int a) {
    Next *volatile kept = next;
    return kept(a) + 1;
}

static APART int jumps(int a) { JUMP next(a * 3); }
int tail_call_of_a_helper(int a) { return jumps(a) + 1; }

int relocation_in_a_section(int a) { JUMP next(table[a]); }

int undefined_symbol_and_all_the_rest(int a) { return next(lost(a)) + next_other(lost_too(table[a])); }
