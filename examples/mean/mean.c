#include <stdint.h>

float mean(const int16_t *samples, int n) {
    int32_t sum = 0;
    for (int i = 0; i < n; i++) sum += samples[i];
    return (float)sum / n;
}
