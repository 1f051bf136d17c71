/* What this process may use of the machine. */
#ifndef SIM_RUN_MACHINE_H
#define SIM_RUN_MACHINE_H

#include <stddef.h>

size_t machine_cores(void);
/* Systems promise more memory than they have and then kill the process, so runs stop short of this
 * by themselves. */
size_t machine_usable_bytes(void);

#endif
