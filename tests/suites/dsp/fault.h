/* -DFAULT=number plants faults. It never reaches the twin. */
#ifndef FAULT
#define FAULT 0
#endif
