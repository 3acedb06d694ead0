/*
 * The power is kept as high + low. Since 10x = 8x + 2x, and both products are exact, what each step
 * rounds off `high` can be recovered and carried in `low`. Fused multiply-add changes none of that.
 */
void power_of_ten(int i, double *result) {
    /* Negative powers are scaled up, so that only the last operation can underflow. */
    double high = i < 0 ? 0x1p200 : 1, low = 0, scale = i < 0 ? 0x1p-200 : 1;

    if (i > 308 || i < -323) {
        *result = i > 0 ? __builtin_inf() : 0;
        return;
    }
    for (; i > 0; i--) {
        double product = 8 * high + 2 * high;
        low = 10 * low + (8 * high - product + 2 * high);
        high = product;
    }
    for (; i < 0; i++) {
        double quotient = high / 10;
        low = (low + (high - 8 * quotient - 2 * quotient)) / 10;
        high = quotient;
    }
    *result = (high + low) * scale;
}
