/* The replay modes, which rewrite a batch once it is parsed. */
#ifndef WORKLOADS_TRACE_REPLAY_H
#define WORKLOADS_TRACE_REPLAY_H

#include "workloads/trace/format.h"
#include "workloads/trace/key_map.h"

/* What earlier rows said about each key. Zeroed is empty. */
struct refill {
    struct key_map known;
    uint64_t reads;
    uint64_t reads_without_size;
    uint64_t reads_without_ttl;
};

/* Turns the reads in trace->batch into fetches, with the size and TTL of the key's earlier rows. */
bool replay_refill(struct refill *refill, struct trace *trace, struct error *err);
void refill_describe(const struct refill *refill, struct trace *trace);
void refill_destroy(struct refill *refill);

/* Makes each use of a key a fetch with no TTL, and drops the rest. Returns how many it had to give
 * `value_bytes`. */
size_t replay_fetch(struct batch *batch, uint32_t value_bytes);

#endif
