#include "core/keyspace/sampling.h"

#include "core/base/lanes.h"
#include "core/base/units.h"

enum {
    POSITIONS_PER_KEY = 10,
    LEAST_GAP = 5,
    USUAL_SAMPLES = 5,
    WIDE_CHAINS = 1 << WIDE_CHAIN_BITS,
    NEAR_BUCKETS = 16,
    WEAK_SAMPLE = 7
};

static uint32_t random_position(struct sampling *sampling)
{
    return (uint32_t)random_next(&sampling->random);
}

void sampling_init(struct sampling *sampling, struct random random)
{
    *sampling = (struct sampling){.random = random};
    for (uint32_t i = 0; i < STARTS_AHEAD; i++)
        sampling->starts[i] = random_position(sampling);
}

/* A bit for each of the first NEAR_BUCKETS that is empty. */
static inline uint32_t empty_buckets(const entry_id *heads)
{
    uint32_t empty = 0;
#pragma GCC unroll 4
    for (uint32_t first = 0; first < NEAR_BUCKETS; first += LANES)
        empty |= lanes_bits((lanes)(lanes_load(heads + first) == 0)) << first;
    return empty;
}

/* Fetches the keys of the next three samples, each a link further along their chains. */
static ALWAYS_INLINE void warm(struct sampling *sampling, const struct table_space *space,
                               const struct table *table, bool of_deadlines)
{
    const struct arena arena = space->arena;
    const uint32_t mask = table->arrays[0].chain_mask, turn = sampling->turn;
    const uint32_t start = sampling->starts[(turn + 2) % STARTS_AHEAD] & mask;
    const uint32_t last = sampling->starts[(turn + 3) % STARTS_AHEAD];
    prefetch(chain_head(table->arrays, last));
    prefetch(chain_head(table->arrays, last + NEAR_BUCKETS - 1));
    const entry_id *heads = table->arrays[0].heads + least_of(start, mask - NEAR_BUCKETS);
    uint32_t filled = ~empty_buckets(heads);
#pragma GCC unroll 8
    for (uint32_t i = 0; i < WARMED_CHAINS; i++, filled &= filled - 1) {
        entry_id ids[] = {heads[__builtin_ctz(filled | 1U << NEAR_BUCKETS)], sampling->warmed[0][i],
                          sampling->warmed[1][i]};
#pragma GCC unroll 3
        for (size_t depth = 0; depth < COUNT_OF(ids); depth++) {
            if (depth)
                ids[depth] = of_deadlines ? arena.deadlines[ids[depth]].next
                                          : arena.entries[ids[depth]].next;
            prefetch(&arena.entries[ids[depth]]);
            if (of_deadlines)
                prefetch(&arena.deadlines[ids[depth]]);
        }
        sampling->warmed[0][i] = ids[0];
        sampling->warmed[1][i] = ids[1];
    }
}

/* Stage 0 fetches a bucket itself, 1 the first key of each of its chains, and 2 the second. */
static ALWAYS_INLINE void warm_bucket(const struct arena *arena, const struct bucket_array *array,
                                      uint32_t bucket, bool of_deadlines, uint32_t stage)
{
    const entry_id *heads = &array->heads[(size_t)bucket * WIDE_CHAINS];
    if (stage == 0) {
        prefetch(heads);
        prefetch(&array->lengths[bucket]);
        return;
    }
#pragma GCC unroll 8
    for (uint32_t i = 0; i < WIDE_CHAINS; i++) {
        const entry_id id = stage == 1 ? heads[i] : *arena_link(arena, of_deadlines, heads[i]);
        prefetch(&arena->entries[id]);
        if (of_deadlines)
            prefetch(&arena->deadlines[id]);
    }
}

/* The same for Valkey's buckets, and for those that a scan would go on to if they are too short. */
static ALWAYS_INLINE void warm_wide(const struct sampling *sampling,
                                    const struct table_space *space,
                                    const struct bucket_array *array, bool of_deadlines)
{
    const struct arena arena = space->arena;
#pragma GCC unroll 3
    for (uint32_t stage = 0; stage < STARTS_AHEAD - 1; stage++) {
        const uint32_t bucket =
            sampling->starts[(sampling->turn + 3 - stage) % STARTS_AHEAD] & array->mask;
        warm_bucket(&arena, array, bucket, of_deadlines, stage);
        if (space->rules->samples_along_scan)
            warm_bucket(&arena, array, reverse_increment(bucket, array->mask), of_deadlines, stage);
    }
}

static ALWAYS_INLINE uint32_t next_start(struct sampling *sampling, const struct table_space *space,
                                         const struct table *table, bool is_wide)
{
    const struct bucket_array *array = table->arrays;
    const uint32_t turn = sampling->turn++, start = sampling->starts[turn % STARTS_AHEAD];
    sampling->starts[turn % STARTS_AHEAD] = random_position(sampling);
    if (array->chain_mask < WARMED_FROM)
        return start;
    if (is_wide && table->of_deadlines)
        warm_wide(sampling, space, array, true);
    else if (is_wide)
        warm_wide(sampling, space, array, false);
    else if (table->of_deadlines)
        warm(sampling, space, table, true);
    else
        warm(sampling, space, table, false);
    return start;
}

/* Keeps `wanted` of the keys seen, each as likely as any other. Returns the new number seen. */
static ALWAYS_INLINE uint32_t take_chain(struct sampling *sampling, const struct table_space *space,
                                         const struct table *table, entry_id id, uint32_t seen,
                                         uint32_t wanted)
{
    for (; id; id = *table_link(space, table, id), seen++) {
        if (seen < wanted) {
            sampling->picked.ids[seen] = id;
        } else if (space->rules->sampler != SAMPLE_RUN_CUT) {
            const uint64_t place = random_below(&sampling->random, seen + 1);
            sampling->picked.ids[place < wanted ? place : wanted] = id;
        }
    }
    return seen;
}

/* After this many empty buckets in a row, a run jumps elsewhere. */
static uint32_t longest_gap(uint32_t wanted)
{
    return wanted < LEAST_GAP ? LEAST_GAP : wanted + 1;
}

/* The usual case of sample_run, without its unpredictable branches: picks the first `wanted` keys
 * from `heads` on, and leaves what remains of the last chain in `rest`. False if the keys are not
 * all within NEAR_BUCKETS, or if a long gap comes first. */
static ALWAYS_INLINE bool take_near(struct sampling *sampling, const struct table_space *space,
                                    bool of_deadlines, const entry_id *heads, uint32_t wanted,
                                    entry_id *rest)
{
    const uint32_t empty = empty_buckets(heads);
    uint32_t gaps = empty;
#pragma GCC unroll 5
    for (uint32_t i = 1; i < longest_gap(wanted); i++)
        gaps &= empty >> i;
    /* Buckets with keys, up to the first long gap. */
    uint32_t usable = ~empty & ((gaps & -gaps) - 1) & ((1U << NEAR_BUCKETS) - 1);
    entry_id id = 0, *picked = sampling->picked.ids;
#pragma GCC unroll 5
    for (uint32_t i = 0; i < wanted; i++) {
        const uint32_t starts_chain = -(uint32_t)(id == 0);
        if (RARELY(!(id | usable)))
            return false;
        picked[i] = id |= heads[__builtin_ctz(usable | 1U << NEAR_BUCKETS)] & starts_chain;
        usable &= usable + starts_chain;
        id = *arena_link(&space->arena, of_deadlines, id);
    }
    *rest = id;
    return true;
}

/* As dictGetSomeKeys. */
static uint32_t sample_run(struct sampling *sampling, const struct table_space *space,
                           const struct table *table, uint32_t wanted)
{
    const uint32_t arrays = table_is_rehashing(table) ? 2 : 1;
    const uint32_t mask = table->arrays[0].mask | table->arrays[1].mask;
    uint32_t position = next_start(sampling, space, table, false) & mask, seen = 0, gap = 0;
    const entry_id *heads = table->arrays[0].heads;
    entry_id rest;
    if (arrays == 1 && position + NEAR_BUCKETS <= mask && wanted > 1 && wanted < NEAR_BUCKETS &&
        (wanted == USUAL_SAMPLES && !table->of_deadlines
             ? take_near(sampling, space, false, heads + position, USUAL_SAMPLES, &rest)
             : take_near(sampling, space, table->of_deadlines, heads + position, wanted, &rest)))
        return space->rules->sampler == SAMPLE_RUN_CUT
                   ? wanted
                   : take_chain(sampling, space, table, rest, wanted, wanted);
    for (uint64_t left = (uint64_t)wanted * POSITIONS_PER_KEY; left && seen < wanted; left--) {
        for (uint32_t which = 0; which < arrays && seen < wanted; which++) {
            if (which == 0 && position < table->moved) {
                if (position < table->arrays[1].size)
                    continue;
                position = table->moved; /* shrinking, and neither array has keys here */
            }
            if (position >= table->arrays[which].size)
                continue;
            const entry_id head = table->arrays[which].heads[position];
            seen = take_chain(sampling, space, table, head, seen, wanted);
            gap = head ? 0 : gap + 1;
            if (gap == longest_gap(wanted)) {
                position = random_position(sampling) & mask;
                gap = 0;
            }
        }
        position = (position + 1) & mask;
    }
    return seen;
}

/* Takes the first key of every chain, then the second, and so on, which needs no branch. */
static ALWAYS_INLINE void pick_wide_bucket(struct sampling *sampling,
                                           const struct table_space *space, bool of_deadlines,
                                           const struct bucket_array *array, uint32_t bucket)
{
    struct id_list *picked = &sampling->picked;
    const uint32_t first = picked->count, end = first + array->lengths[bucket];
    if (RARELY(end >= picked->capacity))
        id_list_reserve(picked, space->arena.allocator, 2 * end + 1);
    const entry_id *heads = &array->heads[(size_t)bucket * WIDE_CHAINS];
    entry_id *last = picked->ids + first;
#pragma GCC unroll 8
    for (uint32_t i = 0; i < WIDE_CHAINS; i++)
        last += (*last = heads[i]) != 0;
    for (const entry_id *id = picked->ids + first; last < picked->ids + end; id++)
        last += (*last = *arena_link(&space->arena, of_deadlines, *id)) != 0;
    picked->count = end;
}

void pick_chain(struct sampling *sampling, const struct table_space *space,
                const struct table *table, entry_id id)
{
    for (; id; id = *table_link(space, table, id))
        id_list_add(&sampling->picked, space->arena.allocator, id);
}

static void pick_bucket(struct sampling *sampling, const struct table_space *space,
                        const struct table *table, const struct bucket_array *array,
                        uint32_t cursor)
{
    if (!array->lengths)
        pick_chain(sampling, space, table, array->heads[cursor & array->mask]);
    else if (table->of_deadlines)
        pick_wide_bucket(sampling, space, true, array, cursor & array->mask);
    else
        pick_wide_bucket(sampling, space, false, array, cursor & array->mask);
}

/* As Valkey's hashtableSampleEntries: of all the keys that it sees, any is as likely to be kept. */
static uint32_t sample_whole_buckets(struct sampling *sampling, const struct table_space *space,
                                     const struct table *table, uint32_t wanted)
{
    const bool rehashing = table_is_rehashing(table);
    const uint32_t stride = rehashing && table->arrays[1].size < table->arrays[0].size
                                ? table->arrays[1].size
                                : table->arrays[0].size;
    uint32_t first = next_start(sampling, space, table, true) & (stride - 1);
    for (sampling->picked.count = 0;;) {
        for (const struct bucket_array *array = table->arrays; array < table->arrays + 2; array++)
            for (uint32_t bucket = first; bucket < array->size; bucket += stride)
                pick_bucket(sampling, space, table, array, bucket);
        if (sampling->picked.count >= wanted)
            break;
        first = space->rules->samples_along_scan
                    ? reverse_increment(first, stride - 1)
                    : next_start(sampling, space, table, true) & (stride - 1);
    }
    const struct id_list seen = sampling->picked;
    struct random random = sampling->random;
    for (uint32_t i = wanted; i < seen.count; i++) {
        const uint64_t place = random_below(&random, i + 1);
        seen.ids[place < wanted ? place : i] = seen.ids[i];
    }
    sampling->random = random;
    return wanted;
}

void sample_keys(struct sampling *sampling, struct table_space *space, struct table *table,
                 uint32_t wanted)
{
    if (wanted > table_keys(table))
        wanted = table_keys(table);
    /* One spare place takes the keys that the reservoir turns down. */
    if (RARELY(wanted >= sampling->picked.capacity))
        id_list_reserve(&sampling->picked, space->arena.allocator, wanted + 1);
    const bool by_bucket = space->rules->sampler == SAMPLE_WHOLE_BUCKETS;
    for (uint32_t i = 0; RARELY(table_is_rehashing(table)) && i < (by_bucket ? 1 : wanted); i++)
        table_rehash(space, table, 1);
    const uint32_t seen = by_bucket ? sample_whole_buckets(sampling, space, table, wanted)
                                    : sample_run(sampling, space, table, wanted);
    sampling->picked.count = seen < wanted ? seen : wanted;
}

/* As dictGetRandomKey. */
static entry_id random_chain(struct sampling *sampling, const struct table *table)
{
    const struct bucket_array *old = &table->arrays[0], *new = &table->arrays[1];
    entry_id head = 0;
    while (!head) {
        const uint64_t bucket =
            table->moved + random_below(&sampling->random, old->size + new->size - table->moved);
        head = bucket < old->size ? old->heads[bucket] : new->heads[bucket - old->size];
    }
    return head;
}

entry_id sample_random_key(struct sampling *sampling, struct table_space *space,
                           struct table *table)
{
    if (space->rules->sampler == SAMPLE_WHOLE_BUCKETS) {
        sample_keys(sampling, space, table, WEAK_SAMPLE);
    } else {
        table_rehash(space, table, 1);
        sampling->picked.count = 0;
        pick_chain(sampling, space, table, random_chain(sampling, table));
    }
    return sampling->picked.ids[random_below(&sampling->random, sampling->picked.count)];
}

uint32_t sweep_in_order(struct sampling *sampling, const struct table_space *space,
                        const struct table *table, uint32_t *cursor)
{
    const uint32_t arrays = table_is_rehashing(table) ? 2 : 1, position = (*cursor)++;
    for (const struct bucket_array *array = table->arrays; array < table->arrays + arrays; array++)
        pick_bucket(sampling, space, table, array, position);
    return arrays;
}

/* As dictScan: a bucket of the smaller array, and the buckets of the larger that it splits into. */
uint32_t sweep_like_scan(struct sampling *sampling, const struct table_space *space,
                         const struct table *table, uint32_t *cursor)
{
    const bool growing = table->arrays[1].size > table->arrays[0].size;
    const struct bucket_array *large = &table->arrays[growing], *small = &table->arrays[!growing];
    if (small->size)
        pick_bucket(sampling, space, table, small, *cursor);
    do {
        pick_bucket(sampling, space, table, large, *cursor);
        *cursor = reverse_increment(*cursor, large->mask);
    } while (small->size && *cursor & (small->mask ^ large->mask));
    return 1;
}
