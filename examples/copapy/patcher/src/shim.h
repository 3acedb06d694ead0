/* What the routines that prepare.py writes need around Copapy's loader. */
#include <stdint.h>

/* Has the loader copy and patch a program, into this memory. */
void load(const uint8_t *commands, uint8_t *code, uint8_t *data);
void run(void);

/* Move the elements of an operand to and from the program's variables at these offsets. */
void put(uint8_t *data, const uint32_t *from, const uint32_t *offsets, int count);
void get(const uint8_t *data, uint32_t *to, const uint32_t *offsets, int count);
