/* Stands in for the operating system under Copapy's loader. */
#include "shim.h"

#include "mem_man.h"
#include "runmem.h"

/* The sizes of `code` and `data` in cases/programs.yaml. */
enum { CODE_BYTES = 16384, DATA_BYTES = 8192 };

static runmem_t context;
static uint8_t *code_memory, *data_memory;

static void require(int condition) {
    if (!condition)
        __builtin_trap();
}

static void execute(const void *commands) {
    require(parse_commands(&context, (uint8_t *)commands) == 1);
}

void load(const uint8_t *commands, uint8_t *code, uint8_t *data) {
    code_memory = code;
    data_memory = data;
    execute(commands);
}

void run(void) {
    static const uint32_t commands[] = {RUN_PROG, END_COM};
    execute(commands);
}

void put(uint8_t *data, const uint32_t *from, const uint32_t *offsets, int count) {
    for (int i = 0; i < count; i++)
        *(uint32_t *)(data + offsets[i]) = from[i];
}

void get(const uint8_t *data, uint32_t *to, const uint32_t *offsets, int count) {
    for (int i = 0; i < count; i++)
        to[i] = *(const uint32_t *)(data + offsets[i]);
}

uint8_t *allocate_executable_memory(uint32_t bytes) {
    require(bytes <= CODE_BYTES);
    return code_memory;
}

uint8_t *allocate_data_memory(uint32_t bytes) {
    require(bytes <= DATA_BYTES);
    return data_memory;
}

int mark_mem_executable(uint8_t *memory, uint32_t bytes) {
    return memory == code_memory && bytes <= CODE_BYTES;
}

void deallocate_memory(uint8_t *memory, uint32_t bytes) {
    (void)memory, (void)bytes;
}

/* The loader prints only an error, or when a command asks it to. */
void perror(const char *text) {
    (void)text, __builtin_trap();
}

int printf(const char *format, ...) {
    (void)format, __builtin_trap();
}

int putchar(int letter) {
    (void)letter, __builtin_trap();
}
