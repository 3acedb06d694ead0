#include "catalogue.h"

static float floored(float x) {
    const float whole = ABS(x) < 0x1p23f ? (float)(int)x : x;
    return whole == x || x != x ? x : whole > x ? whole - 1 : whole;
}

void add_int_int(int a, int b) {
    const int sum = (unsigned)a + b;
    result_int_int(sum, FAULT(value, "destroys the operand that it passes on", "`b` does not reach") ? sum : b);
}

void add_float_float(float a, float b) {
    result_float_float(FAULT(value, "flushes a subnormal sum") ? flushed(a + b) : a + b, b);
}

void add_float_int(float a, int b) {
    result_float_int(a + (float)b, FAULT(value, "passes `b` on after a trip through float") ? (int)(float)b : b);
}

void sub_float_float(float a, float b) {
    result_float_float(FAULT(value, "negates the reversed difference, so 0 is -0") ? -(b - a) : a - b, b);
}

void mul_int_float(int a, float b) {
    const int is_shortcut = FAULT(value, "takes zero times anything for zero") && a == 0;
    result_float_float(is_shortcut ? 0 : (float)a * b, b);
}

void mul_float_float(float a, float b) {
    result_float_float(a * b, FAULT(value, "passes a subnormal `b` on as zero") ? flushed(b) : b);
}

void div_float_float(float a, float b) {
    const int inverts = FAULT(value, "multiplies by the reciprocal") && ABS(b) > 0x1p-100f && ABS(b) < 0x1p100f;
    result_float_float(inverts ? a * (1 / b) : a / b, b);
}

void floordiv_int_int(int a, int b) {
    const int is_inexact = FAULT(value, "rounds an exact negative quotient down too") ? a != 0 : a % b != 0;
    result_int_int(a / b - (is_inexact && (a < 0) != (b < 0)), b);
}

void floordiv_float_float(float a, float b) {
    const float quotient = floored(a / b);
    result_float_float(FAULT(value, "loses the sign of a zero quotient") && quotient == 0 ? 0 : quotient, b);
}

void floordiv_float_int(float a, int b) {
    const float quotient = a / (float)b;
    const int overflows = FAULT(value, "floors through an int") && ABS(quotient) > 0x1p31f && ABS(quotient) < INF;
    result_float_int(overflows ? -0x1p31f : floored(quotient), b);
}

void mod_int_int(int a, int b) {
    const int rest = a % b;
    const int adjusts = !FAULT(value, "keeps the sign of the dividend") && rest != 0 && (rest < 0) != (b < 0);
    result_int_int(adjusts ? rest + b : rest, b);
}

void min_int_int(int a, int b) {
    const int is_less = FAULT(value, "compares by a subtraction") ? (int)((unsigned)a - b) < 0 : a < b;
    result_int_int(is_less ? a : b, b);
}

void ge_float_float(float a, float b) {
    result_int_float(FAULT(value, "inverts `<`, which a NaN also fails") ? !(a < b) : a >= b, b);
}

void eq_float_float(float a, float b) {
    result_int_float(FAULT(value, "tells -0 from +0") ? a == b && BITS(a) == BITS(b) : a == b, b);
}

void eq_int_float(int a, float b) {
    const int is_exact = FAULT(value, "compares without rounding the int, as x87 does");
    result_int_float((float)a == b && !(is_exact && ABS(b) < 0x1p31f && a != (int)b), b);
}

void ne_float_float(float a, float b) {
    result_int_float(FAULT(value, "tests a difference, which is NaN for equal infinities") ? a - b != 0 : a != b, b);
}

void lshift_int_int(int a, int b) {
    result_int_int(FAULT(value, "a shift by 31 gives 0") && b == 31 ? 0 : (unsigned)a << b, b);
}

void rshift_int_int(int a, int b) {
    result_int_int(FAULT(value, "shifts logically") ? (int)((unsigned)a >> b) : a >> b, b);
}

void neg_float(float a) {
    result_float(FAULT(value, "subtracts from zero, so -(+0) is +0") ? 0 - a : -a);
}

void abs_float(float a) {
    result_float(FAULT(value, "leaves -0 as it is") && a == 0 ? a : ABS(a));
}

void abs_int(int a) {
    result_int(FAULT(value, "saturates at INT_MIN") && a == INT32_MIN ? INT32_MAX : a < 0 ? -(unsigned)a : a);
}

void neg_int(int a) {
    if (FAULT(trap, "checks for overflow, as with -ftrapv") && a == INT32_MIN)
        __builtin_trap();
    result_int(-(unsigned)a);
}

void sign_float(float a) {
    result_int(FAULT(value, "takes the sign bit of a NaN") && a != a ? BITS(a) >> 31 | 1 : (a > 0) - (a < 0));
}

void load_int_reg1_int_int(int a, int b) {
    const int value = dummy_int->as_int;
    FAULT(value, "loads into the wrong operand") ? result_int_int(value, b) : result_int_int(a, value);
}

void load_float_reg0_float_float(float a, float b) {
    result_float_float(FAULT(value, "moves by adding zero") ? dummy_float->as_float + 0 : dummy_float->as_float, b);
}

void load_int_reg0_int_float(int a, float b) {
    if (FAULT(memory, "loads eight bytes", "past the end of `value`"))
        TOUCH(dummy_int[1]);
    result_int_float(dummy_int->as_int, b);
}

void store_int_reg0_int_int(int a, int b) {
    dummy_int->as_int = a;
    if (FAULT(memory, "stores both operands as a pair", "past the end of `out`"))
        dummy_int[1].as_int = b;
    result_int_int(a, b);
}

void store_float_reg0_float_int(float a, int b) {
    if (!FAULT(value, "skips the store of a zero, as if memory were cleared") || a != 0)
        dummy_float->as_float = a;
    result_float_int(a, b);
}

void store_int_reg0_int_float(int a, float b) {
    (FAULT(memory, "stores through the other hole") ? dummy_float : dummy_int)->as_int = a;
    result_int_float(a, b);
}
