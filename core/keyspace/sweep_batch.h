/* The keys that an expiry cycle's cursor looks at next. */
#ifndef CORE_KEYSPACE_SWEEP_BATCH_H
#define CORE_KEYSPACE_SWEEP_BATCH_H

#include "core/keyspace/sampling.h"

/* Only for fetching what removals will need. */
struct sweep_hints {
    int64_t now_ms;
    const struct bucket_array *main;
};

/* Picks the keys of one batch of an expiry cycle, from an expires table that has at least `wanted`.
 * Returns whether the cycle's turn ends with it, since the cursor has wrapped. */
bool sweep_batch(struct sampling *sampling, const struct table_space *space,
                 const struct table *table, const struct cycle_rules *rules, uint32_t *cursor,
                 uint32_t wanted, struct sweep_hints hints);

#endif
