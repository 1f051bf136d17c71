/* Every combination of some settings' or parameters' values, each under several seeds. The seed
 * varies fastest, then the last axis. */
#ifndef SIM_RUN_GRID_H
#define SIM_RUN_GRID_H

#include "sim/run/config.h"

enum { MOST_AXES = 8, MOST_RUNS = 100000 };

struct axis {
    const struct option_row *row;
    int64_t *values; /* as they are stored in a config */
    size_t count;
};

/* Starts with its base and repeats, and the rest zeroed. */
struct grid {
    struct config base;
    size_t repeats;
    struct axis axes[MOST_AXES];
    size_t axis_count;
};

/* The values have commas between them. Refuses a repeated axis or value, and too large a grid. */
bool grid_add_axis(struct grid *grid, const struct option_row *row, const char *values,
                   struct error *err);
void grid_clear(struct grid *grid);
size_t grid_size(const struct grid *grid);
struct config grid_config(const struct grid *grid, size_t index);

#endif
