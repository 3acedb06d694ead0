#include "program.h"

struct record {
    i8 tag;
    i16 pair[2];
    float weight;
    const struct record *next;
    u8 tail[3];
};

static const struct record records[3] = {
    {-1, {300, -300}, 0.1f, &records[2], {1, 2, 3}},
    {2, {-7, 8}, -1e30f, records, {255, 0, 128}},
    {-128, {0, 32767}, 0.0f, records + 1, {9}},
};
static const char *const words[] = {"back\\slash", "\"quoted\"; #1", "tab\t\xff\\\\41", &"offset"[3]};
static const i16 grid[3][5] = {{1, -2, 3}, {0}, {-32768, 5, 6, 7, 8}};
static const u32 mostly_zero[100] = {1, 2};

PROGRAM(tables) {
    const struct record *record = &records[in[0] % 3];
    for (u32 i = 0; i < in[1] % 5; i++)
        record = record->next;
    out[0] = (u32)(record->tag * record->pair[in[2] % 2]);
    out[1] = bits_of(record->weight);
    out[2] = record->tail[in[3] % 3];
    out[3] = (u32)(record - records);
    for (const char *letter = words[in[4] % 4]; *letter; letter++)
        out[4] = mix(out[4], (u8)*letter);
    out[5] = (u32)grid[in[5] % 3][in[6] % 5];
    out[6] = (u32)(&grid[2][4])[-(i8)(in[7] % 5)];
    out[7] = mostly_zero[in[8] % 100];
}

struct __attribute__((packed)) packed {
    u8 first;
    u32 word;
    i16 half;
};

struct fields {
    u32 low : 3;
    signed int middle : 11;
    u32 flag : 1;
    u32 high : 9;
};

static volatile struct packed packed;
static struct fields fields = {1, -2, 1, 300};
static u16 counters[4];

APART void update(struct fields *to, u32 value) {
    to->middle = (i32)(value % 2048) - 1024;
    to->low = value >> 11 & 7;
    to->flag = value >> 31;
}

PROGRAM(variables) {
    packed.first = (u8)in[0], packed.word = in[1], packed.half = (i16)in[2];
    out[0] = packed.first + packed.word + (u32)packed.half;
    update(&fields, in[3]);
    out[1] = fields.low, out[2] = (u32)fields.middle, out[3] = fields.flag, out[4] = fields.high;
    __builtin_memset(counters, 0, sizeof counters);
    for (int i = 0; i < 16; i++)
        counters[in[i] % 4] += (u16)in[i];
    __builtin_memcpy(out + 5, counters, sizeof counters);
}

APART u32 hash_bytes(const void *start, size_t size) {
    u32 hash = 0;
    for (const u8 *byte = start; size--; byte++)
        hash = mix(hash, *byte);
    return hash;
}

/* For a compiler that does not inline the move below, which goes upwards. */
void *memmove(void *to, const void *from, size_t size) {
    while (size--)
        ((volatile u8 *)to)[size] = ((const u8 *)from)[size];
    return to;
}

PROGRAM(copies) {
    u8 bytes[100];
    __builtin_memset(bytes, (int)in[0], sizeof bytes);
    __builtin_memcpy(bytes + 1, in, 7);
    __builtin_memcpy(bytes + 10, in, in[1] % 64);
    __builtin_memmove(bytes + 12, bytes + 10, 11);
    __builtin_memset(bytes + 81, (int)in[2], 6);
    out[0] = hash_bytes(bytes, sizeof bytes);
    struct { u32 words[5]; u16 halves[2]; } first = {{in[3], in[4]}, {(u16)in[5]}}, second;
    out[1] = hash_bytes(&first, sizeof first);
    second = first;
    out[2] = hash_bytes(&second, sizeof second);
    _Alignas(64) u32 aligned[2] = {in[6], in[7]};
    const u32 *volatile address = aligned;
    out[3] = (uintptr_t)address % 64 + hash_bytes(aligned, sizeof aligned);
}

/* More than a 16-bit offset reaches. */
PROGRAM(large_frame) {
    volatile u32 low[4500], high[4500];
    u32 index = in[0] % 4499;
    low[index] = in[1], high[index] = in[2], low[4499] = in[3], high[4499] = in[4];
    out[0] = low[index], out[1] = high[index], out[2] = low[4499], out[3] = high[4499];
}

PROGRAM(barriers) {
    u32 first = in[0], second = in[1], stored = in[2];
    u8 narrow = (u8)in[3];
    const u32 *pointer = in + 4;
    __asm__ volatile("" : "+r"(first), "+m"(stored), "+r"(second) : "r"(in[5]) : "memory");
    __asm__("" : "+r"(pointer), "+r"(narrow));
    __asm__("" : "=r"(out[5]) : "0"(in[6]));
    out[0] = first, out[1] = second, out[2] = stored, out[3] = *pointer, out[4] = narrow;
}
