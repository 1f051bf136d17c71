/* Exact LRU at many capacities in keys, from one pass over the input.
 *
 * That is exact only while a smaller cache holds a subset of a larger one's keys, in the same
 * order: every request must store its key if it is missing, and nothing but eviction may remove
 * one. A TTL breaks it, since a refill restarts the TTL at one size and not at another. So does a
 * limit in bytes, under which hash tables grow at some sizes and not at others. */
#ifndef SIM_SIZING_LRU_CURVE_H
#define SIM_SIZING_LRU_CURVE_H

#include "sim/results/results.h"
#include "sim/run/replay.h"

struct lru_curve {
    const int64_t *sizes; /* in keys, rising, above 0 */
    size_t size_count;
    struct results *results;
    size_t first_slot, slot_step; /* where the sizes' runs go */
};

/* Whether the settings allow it, and it gives the metric. The requests may yet rule it out. */
bool lru_curve_suits(const struct settings *settings, const struct event_list *events,
                     enum metric_id metric);
/* `model` is a run of the same configuration at any size, which lends its settings and the times of
 * its series. Stores a run for each size, or none if the requests would make them inexact. */
bool lru_curve_record(const struct lru_curve *curve, const struct finished_run *model,
                      struct error *err);

#endif
