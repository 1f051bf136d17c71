#include "sim/metrics.h"

const struct metric metrics[METRIC_COUNT] = {
#define X(name, unit, goal, place, label, help) \
    {#name, UNIT_##unit, BETTER_##goal, IN_##place, label, help},
    METRICS(X)
#undef X
};

const char *metric_name_at(const void *unused, size_t index)
{
    (void)unused;
    return index < METRIC_COUNT ? metrics[index].name : NULL;
}
