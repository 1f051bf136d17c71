#include "sim/engine/series.h"

#include <string.h>

_Static_assert(METRIC_time == 0, "a point begins with its time");

void series_add(struct series *series, struct allocator *allocator,
                const double values[METRIC_COUNT])
{
    double point[METRIC_COUNT];
    series->width = 0;
    for (size_t i = 0; i < METRIC_COUNT; i++)
        if (metrics[i].place & IN_SERIES)
            point[series->width++] = values[i];
    if (series->count && *series_point(series, series->count - 1) == values[METRIC_time])
        series->count--;
    if (series->count == series->capacity) {
        series->capacity += series->capacity / 2 + 128;
        series->values = allocate_more(allocator, series->values, series->capacity,
                                       series->width * sizeof *point);
    }
    memcpy(series->values + series->count++ * series->width, point, series->width * sizeof *point);
}

void series_thin(struct series *series, int64_t step_s)
{
    size_t kept = 0;
    for (size_t i = 0; i < series->count; i++)
        if ((int64_t)*series_point(series, i) % step_s == 0)
            memmove(series->values + kept++ * series->width, series_point(series, i),
                    series->width * sizeof *series->values);
    series->count = kept;
}

double series_value(const struct series *series, size_t index, enum metric_id metric)
{
    const double *value = series_point(series, index);
    for (size_t i = 0; i < metric; i++)
        value += (metrics[i].place & IN_SERIES) != 0;
    return *value;
}
