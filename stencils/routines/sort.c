/* Heapsort: n log n steps at worst, with no recursion and no scratch memory. No index depends on the
 * order being consistent, so NaNs cannot lead outside the array. */
#include "../stencils.h"

/* Sorts n items of type Item, where ITEM(a, i) is the i-th and BEFORE(a, x, y) orders two of them. */
#define DEFINE_HEAPSORT(name, T, Item, ITEM, BEFORE)                                                        \
    /* Puts `item` in the heap of `size` items, whose place `root` is vacant. Both loops share one copy. */ \
    __attribute__((noinline))                                                                               \
    static void sift_##name##_##T(const T *a, Item *heap, int size, int root, Item item) {                  \
        (void)a;                                                                                            \
        while (root < size / 2) {                                                                           \
            int child = 2 * root + 1;                                                                       \
            if (child + 1 < size && BEFORE(a, heap[child], heap[child + 1]))                                \
                child++;                                                                                    \
            if (!BEFORE(a, item, heap[child]))                                                              \
                break;                                                                                      \
            heap[root] = heap[child];                                                                       \
            root = child;                                                                                   \
        }                                                                                                   \
        heap[root] = item;                                                                                  \
    }                                                                                                       \
                                                                                                            \
    void aux_arr_##name##_##T(const T *a, Item *out, int n) {                                               \
        for (int i = 0; i < n; i++)                                                                         \
            out[i] = ITEM(a, i);                                                                            \
        for (int root = n / 2 - 1; root >= 0; root--)                                                       \
            sift_##name##_##T(a, out, n, root, out[root]);                                                  \
        for (int size = n - 1; size > 0; size--) {                                                          \
            const Item last = out[size];                                                                    \
            out[size] = out[0];                                                                             \
            sift_##name##_##T(a, out, size, 0, last);                                                       \
        }                                                                                                   \
    }

#define VALUE(a, i) a[i]
#define VALUE_BEFORE(a, x, y) ((x) < (y))

/* Ties go to the lower index, so no two indices are equal and any sort of them is stable. */
#define INDEX(a, i) (i)
#define INDEX_BEFORE(a, i, j) ((i) < (j) ? a[i] <= a[j] : a[i] < a[j])

#define DEFINE_SORTS(T)                              \
    DEFINE_HEAPSORT(sort, T, T, VALUE, VALUE_BEFORE) \
    DEFINE_HEAPSORT(argsort, T, int, INDEX, INDEX_BEFORE)

FOR_EACH_TYPE(DEFINE_SORTS)
