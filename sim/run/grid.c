#include "sim/run/grid.h"

#include <stdlib.h>
#include <string.h>

size_t grid_size(const struct grid *grid)
{
    size_t size = grid->repeats;
    for (size_t i = 0; i < grid->axis_count; i++)
        size *= grid->axes[i].count;
    return size;
}

static bool add_value(struct grid *grid, struct axis *axis, const char *text, struct error *err)
{
    struct config holder;
    int64_t value;
    if (!option_parse(axis->row, &holder, text, err))
        return false;
    memcpy(&value, (const char *)&holder + axis->row->offset, sizeof value);
    for (size_t i = 0; i < axis->count; i++)
        if (axis->values[i] == value)
            return fail_usage(err, "%s '%.80s' is given twice", axis->row->name, text);
    int64_t *values = realloc(axis->values, (axis->count + 1) * sizeof value);
    if (!values)
        return fail(err, "out of memory");
    axis->values = values;
    axis->values[axis->count++] = value;
    return grid_size(grid) <= MOST_RUNS ||
           fail_usage(err, "that makes over %s runs, which is the limit",
                      format_count(MOST_RUNS).text);
}

bool grid_add_axis(struct grid *grid, const struct option_row *row, const char *values,
                   struct error *err)
{
    for (size_t i = 0; i < grid->axis_count; i++)
        if (grid->axes[i].row == row)
            return fail_usage(err, "%s is varied twice", row->name);
    if (grid->axis_count == MOST_AXES)
        return fail_usage(err, "at most %d settings can vary at once", MOST_AXES);
    struct axis *axis = &grid->axes[grid->axis_count++];
    *axis = (struct axis){.row = row};
    char *list = strdup(values), *rest = NULL;
    bool sound = list || fail(err, "out of memory");
    for (char *text = list; sound && (text = strtok_r(text, ", ", &rest)); text = NULL)
        sound = add_value(grid, axis, text, err);
    free(list);
    return sound && (axis->count || fail_usage(err, "%s has no values", row->name));
}

void grid_clear(struct grid *grid)
{
    while (grid->axis_count)
        free(grid->axes[--grid->axis_count].values);
}

struct config grid_config(const struct grid *grid, size_t index)
{
    struct config config = grid->base;
    size_t rest = index / grid->repeats;
    for (size_t i = grid->axis_count; i-- > 0; rest /= grid->axes[i].count)
        memcpy((char *)&config + grid->axes[i].row->offset,
               &grid->axes[i].values[rest % grid->axes[i].count], sizeof(int64_t));
    return config_repeat(&config, (int64_t)(index % grid->repeats));
}
