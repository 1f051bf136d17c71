/* Finds a command's row by name, and counts the commands that were not replayed exactly. */
#ifndef WORKLOADS_TRACE_MONITOR_CATALOGUE_H
#define WORKLOADS_TRACE_MONITOR_CATALOGUE_H

#include "workloads/trace/format.h"
#include "workloads/trace/monitor/command.h"

enum { CATALOGUE_SLOTS = 1024, TALLIED_NAMES = 96, TALLIED_NAME_BYTES = 32 };

struct catalogue {
    const struct command *slots[CATALOGUE_SLOTS];
};

/* The catalogue starts zeroed. */
void catalogue_fill(struct catalogue *catalogue);
/* Ignores letter case. NULL for a command that has no row. */
const struct command *catalogue_find(const struct catalogue *catalogue, struct key_name name);

struct tallied_name {
    char name[TALLIED_NAME_BYTES];
    uint64_t count;
};

struct name_tally {
    uint64_t total;
    size_t name_count;
    struct tallied_name names[TALLIED_NAMES];
};

void tally_add(struct name_tally *tally, struct key_name name);
/* Notes "`what` 12 commands: A 9, B 3.", unless there were none. */
void tally_describe(struct name_tally *tally, const char *what, struct trace *trace);

#endif
