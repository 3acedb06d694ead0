/* These files build with the built-in assembler and with GNU as. */

#define PCXI 0xfe00
#define PSW  0xfe04
#define BTV  0xfe24
#define ISP  0xfe28
#define FCX  0xfe38
#define LCX  0xfe3c

/* Supervisor mode, global registers writable, call depth not counted, round to nearest. */
#define INITIAL_PSW 0x9ff

#define ADDRESS(register, symbol) movh.a register, hi:symbol; lea register, [register]lo:symbol
#define FUNCTION(name) .global name; .type name, @function; name:
