/* Results that are right and yet likely to mislead. */
#ifndef SIM_CLI_WARNINGS_H
#define SIM_CLI_WARNINGS_H

#include "sim/results/results.h"

/* Says each kind of thing at most once, on standard error. */
bool warn_about(const struct results *results, struct error *err);

#endif
