#include "core/keyspace/sweep_batch.h"

enum { SWEEP_AHEAD_BITS = 5 };

/* The bucket that a cursor comes to after 2 to the power of `bits` steps, or near enough. */
static ALWAYS_INLINE uint32_t bucket_ahead(uint32_t cursor, uint32_t mask, bool scans,
                                           uint32_t bits)
{
    const uint32_t low = mask >> bits;
    return (scans ? reverse_increment(cursor, low) | (cursor & ~low) : cursor + (1U << bits)) &
           mask;
}

/* Fetches the deadlines of three coming buckets, each a link further along, and the entries that
 * removing the stale keys of the nearest will need. */
static ALWAYS_INLINE void fetch_sweep(const struct arena *arena, const struct bucket_array *array,
                                      uint32_t cursor, bool scans, struct sweep_hints hints)
{
    const struct deadline *deadlines = arena->deadlines;
    const entry_id *heads = array->heads;
    const uint32_t mask = array->mask;
    if (scans)
        prefetch(&heads[bucket_ahead(cursor, mask, scans, SWEEP_AHEAD_BITS + 3)]);
    prefetch(&deadlines[heads[bucket_ahead(cursor, mask, scans, SWEEP_AHEAD_BITS + 2)]]);
    prefetch(
        &deadlines[deadlines[heads[bucket_ahead(cursor, mask, scans, SWEEP_AHEAD_BITS + 1)]].next]);
    const uint32_t nearest = bucket_ahead(cursor, mask, scans, SWEEP_AHEAD_BITS);
    const entry_id first = heads[nearest], second = deadlines[first].next;
    prefetch(chain_head(hints.main, nearest)); /* right if the tables are of one size */
    prefetch(&deadlines[deadlines[second].next]);
    prefetch(&arena->entries[first & -(entry_id)(deadlines[first].unix_ms < hints.now_ms)]);
    prefetch(&arena->entries[second & -(entry_id)(deadlines[second].unix_ms < hints.now_ms)]);
}

/* The usual case of sweep_batch: one array of chains, whose first links are taken without a branch
 * and were fetched some buckets ago. */
static ALWAYS_INLINE uint32_t sweep_chains(struct sampling *sampling,
                                           const struct table_space *space,
                                           const struct table *table, uint32_t cursor,
                                           uint32_t wanted, uint32_t buckets, bool scans,
                                           bool stops, struct sweep_hints hints)
{
    const struct arena arena = space->arena;
    const struct bucket_array array = table->arrays[0];
    const struct deadline *deadlines = arena.deadlines;
    const entry_id *heads = array.heads;
    const uint32_t mask = array.mask;
    struct id_list *picked = &sampling->picked;
    id_list_reserve(picked, space->arena.allocator, wanted + 2);
    entry_id *ids = picked->ids;
    size_t count = 0;
    do {
        if (mask >= WARMED_FROM)
            fetch_sweep(&arena, &array, cursor, scans, hints);
        const entry_id first = heads[cursor & mask], second = deadlines[first].next;
        count += (ids[count] = first) != 0;
        count += (ids[count] = second) != 0;
        if (RARELY(deadlines[second].next)) {
            picked->count = (uint32_t)count;
            pick_chain(sampling, space, table, deadlines[second].next);
            ids = picked->ids;
            count = picked->count;
        }
        cursor = scans ? reverse_increment(cursor, mask) : cursor + 1;
    } while (count < wanted && --buckets && !(stops && !cursor));
    picked->count = (uint32_t)count;
    return cursor;
}

bool sweep_batch(struct sampling *sampling, const struct table_space *space,
                 const struct table *table, const struct cycle_rules *rules, uint32_t *cursor,
                 uint32_t wanted, struct sweep_hints hints)
{
    const uint32_t most = wanted * rules->buckets_per_key;
    const bool scans = rules->sweep == SWEEP_LIKE_SCAN, stops = rules->stops_at_wrap;
    if (table_is_rehashing(table) || table->arrays[0].lengths) {
        uint32_t buckets = sampling->picked.count = 0;
        do
            buckets += (scans ? sweep_like_scan : sweep_in_order)(sampling, space, table, cursor);
        while (sampling->picked.count < wanted && buckets < most && !(stops && !*cursor));
    } else {
        *cursor =
            scans
                ? sweep_chains(sampling, space, table, *cursor, wanted, most, true, stops, hints)
                : sweep_chains(sampling, space, table, *cursor, wanted, most, false, false, hints);
    }
    return stops && !*cursor;
}
