/* Tells which lines belong to one transaction or script, during which the clock stands still and
 * nothing is evicted.
 *
 * MULTI is shown when it is sent, and the queued commands together just before their EXEC, with
 * other clients' lines in between. A script's commands come from the client "lua". */
#ifndef WORKLOADS_TRACE_MONITOR_ATOMIC_H
#define WORKLOADS_TRACE_MONITOR_ATOMIC_H

#include "workloads/trace/monitor/line.h"

enum { QUEUEING_SLOTS = 1024 };

/* Starts zeroed. Clients are known by a hash of their address, which is never 0. */
struct atomic_blocks {
    uint64_t queueing[QUEUEING_SLOTS]; /* clients that have sent MULTI */
    uint64_t executing;                /* the client whose transaction the last line was in */
    bool in_script;
    bool calls_follow_scripts; /* early servers show EVAL after the script's own commands */
    int64_t began_ns;
};

/* Takes the next line, with its command's traits. If it continues the line before, sets `time_ns`
 * back to the time at which the block began. */
bool atomic_continues(struct atomic_blocks *blocks, struct key_name client, unsigned traits,
                      int64_t *time_ns);

#endif
