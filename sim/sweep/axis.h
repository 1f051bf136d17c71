/* The values that one setting or workload parameter takes in a grid. */
#ifndef SIM_SWEEP_AXIS_H
#define SIM_SWEEP_AXIS_H

#include "core/settings/option.h"

enum { MOST_RUNS = 100000 };

/* Starts with its row, and the rest zeroed. The owner frees the values. */
struct axis {
    const struct option_row *row;
    int64_t *values; /* as they are stored in a config */
    size_t count, capacity;
    bool is_paired; /* it moves in step with the axis before it */
};

/* Items have commas between them. Each is a value, FROM..TO:STEP, FROM..TO:xFACTOR or, for whole
 * numbers, FROM..TO. Refuses a value that is given twice. */
bool axis_parse(struct axis *axis, const char *list, struct error *err);
/* Leaves a value out if it equals the one before it, as rounding can make it. */
bool axis_append(struct axis *axis, int64_t value, struct error *err);
bool axis_has_shares(const struct axis *axis);

#endif
