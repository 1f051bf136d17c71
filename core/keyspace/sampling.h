/* The ways in which Redis picks keys from a table. None is uniform.
 *
 * A run sample takes neighbouring buckets, so keys behind a gap are favoured. A random key is a
 * random bucket and then a random member, so keys in long chains are spared. The cursors visit
 * every bucket in turn, and so come to those that have been left alone the longest. */
#ifndef CORE_KEYSPACE_SAMPLING_H
#define CORE_KEYSPACE_SAMPLING_H

#include "core/base/random.h"
#include "core/keyspace/table.h"

enum { STARTS_AHEAD = 4, WARMED_CHAINS = 5 };
enum { WARMED_FROM = 4096 }; /* chains; a smaller table stays in cache */

struct sampling {
    struct random random;
    struct id_list picked; /* what the last call found */
    /* Starting points are drawn early, so that their buckets and keys are in cache when wanted. */
    uint32_t starts[STARTS_AHEAD];
    uint32_t turn;
    entry_id warmed[2][WARMED_CHAINS];
};

void sampling_init(struct sampling *sampling, struct random random);

/* Picks about `wanted` keys for eviction: possibly fewer, none, or one twice. */
void sample_keys(struct sampling *sampling, struct table_space *space, struct table *table,
                 uint32_t wanted);
/* The table must not be empty. */
entry_id sample_random_key(struct sampling *sampling, struct table_space *space,
                           struct table *table);

/* Adds a chain, from `id` on, to `picked`. */
void pick_chain(struct sampling *sampling, const struct table_space *space,
                const struct table *table, entry_id id);
/* Each adds the keys at a cursor to `picked`, advances it, and returns the buckets that this counts
 * as. The second gives 0 as the cursor when it has been all the way round. */
uint32_t sweep_in_order(struct sampling *sampling, const struct table_space *space,
                        const struct table *table, uint32_t *cursor);
uint32_t sweep_like_scan(struct sampling *sampling, const struct table_space *space,
                         const struct table *table, uint32_t *cursor);

/* SCAN's next cursor, or 0 after the last. */
static inline uint32_t reverse_increment(uint32_t cursor, uint32_t mask)
{
    const uint32_t zeros = ~cursor & mask;
    if (!zeros)
        return 0;
    const uint32_t highest_zero = UINT32_C(1) << (31 - __builtin_clz(zeros));
    return (cursor & (highest_zero - 1)) | highest_zero;
}

#endif
