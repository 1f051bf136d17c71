/* Counts, by name, the commands of a capture that were not replayed. */
#ifndef WORKLOADS_TRACE_MONITOR_TALLY_H
#define WORKLOADS_TRACE_MONITOR_TALLY_H

#include "workloads/trace/format.h"

enum { TALLIED_NAMES = 96, TALLIED_NAME_BYTES = 32 };

struct tallied_name {
    char name[TALLIED_NAME_BYTES];
    uint64_t count;
};

struct name_tally {
    uint64_t total;
    size_t name_count;
    struct tallied_name names[TALLIED_NAMES];
};

void tally_add(struct name_tally *tally, const struct arg *name);
/* Notes "`what` 12 commands: A 9, B 3.", unless there were none. */
void tally_describe(struct name_tally *tally, const char *what, struct trace *trace);

#endif
