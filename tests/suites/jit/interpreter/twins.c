#include <stdint.h>

void store(int64_t *to, int64_t value) {
    *to = value;
}

void copy(int64_t *to, const int64_t *from) {
    *to = *from;
}

void add_to(int64_t *pair) {
    pair[0] += pair[1];
}

int is_less(const int64_t *pair) {
    return pair[0] < pair[1];
}

int64_t load(const int64_t *from) {
    return *from;
}
