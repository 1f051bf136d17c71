#include "core/keyspace/table.h"

enum { EMPTY_VISITS_PER_STEP = 10, PREFETCH_CHAINS = 16, FETCHED_LINKS = 3 };

void table_init(struct table *table, bool of_deadlines)
{
    *table = (struct table){.arrays[0].heads = &table->no_bucket,
                            .quiet_above = UINT32_MAX,
                            .of_deadlines = of_deadlines};
}

void table_swap(struct table *a, struct table *b)
{
    const struct table was_a = *a;
    *a = *b;
    *b = was_a;
    a->arrays[0].heads = a->arrays[0].size ? a->arrays[0].heads : &a->no_bucket;
    b->arrays[0].heads = b->arrays[0].size ? b->arrays[0].heads : &b->no_bucket;
}

static uint32_t size_for(const struct table_rules *rules, uint64_t keys)
{
    uint32_t size = rules->least_buckets;
    while ((uint64_t)size * 32 < keys * rules->buckets_per_32_keys)
        size *= 2;
    return size;
}

static int64_t array_bytes(const struct table_space *space, uint32_t size)
{
    return (int64_t)size * space->rules->bucket_bytes;
}

static void array_free(struct table_space *space, const struct bucket_array *array)
{
    if (array->size)
        release(space->arena.allocator, array->heads);
    space->ledger->used_bytes -= array_bytes(space, array->size);
    if (array->region)
        jemalloc_free(space->ledger->heap, array->region);
}

void table_grow_key_regions(struct table_space *space)
{
    space->region_capacity = space->arena.capacity;
    space->key_regions = allocate_more(space->arena.allocator, space->key_regions,
                                       space->region_capacity, sizeof *space->key_regions);
}

void table_write_bucket(struct table_space *space, const struct table *table, uint64_t key)
{
    const struct bucket_array *array = &table->arrays[table_is_rehashing(table)];
    jemalloc_write(space->ledger->heap, array->region,
                   array_bytes(space, table_hash(space, key) & array->mask));
}

void table_clear(struct table_space *space, struct table *table)
{
    space->rehashing -= table_is_rehashing(table);
    array_free(space, &table->arrays[0]);
    array_free(space, &table->arrays[1]);
    table_init(table, table->of_deadlines);
}

/* The most keys at which an array may shrink. */
static uint64_t shrinks_at(const struct table_rules *rules, uint32_t size)
{
    return (uint64_t)size * rules->bucket_slots * rules->shrink_per_mille / 1000;
}

static void note_quiet_range(const struct table_rules *rules, struct table *table)
{
    const uint32_t size = table->arrays[0].size;
    const bool can_be_quiet = !table_is_rehashing(table) && !rules->overflow_bytes;
    table->quiet_below = can_be_quiet ? size * rules->bucket_slots : 0;
    table->quiet_above = !can_be_quiet            ? UINT32_MAX
                         : rules->resizes_eagerly ? (uint32_t)shrinks_at(rules, size) + 1
                                                  : 0;
}

static void finish_rehash(struct table_space *space, struct table *table)
{
    array_free(space, &table->arrays[0]);
    table->arrays[0] = table->arrays[1];
    table->arrays[1] = (struct bucket_array){0};
    table->moved = 0;
    space->rehashing--;
    note_quiet_range(space->rules, table);
}

void table_resize(struct table_space *space, struct table *table, uint32_t size)
{
    const uint32_t chains = size << space->rules->chain_bits;
    const uint32_t lengths = space->rules->chain_bits ? size : 0;
    entry_id *heads = allocate(space->arena.allocator, (size_t)chains + lengths, sizeof *heads);
    table->arrays[1] = (struct bucket_array){.heads = heads,
                                             .lengths = lengths ? heads + chains : NULL,
                                             .chain_mask = chains - 1,
                                             .mask = size - 1,
                                             .size = size};
    const int64_t bytes = array_bytes(space, size);
    space->ledger->used_bytes += bytes;
    if (space->ledger->heap && bytes)
        table->arrays[1].region = jemalloc_allocate(space->ledger->heap, bytes, bytes);
    space->rehashing++;
    note_quiet_range(space->rules, table);
    if (!table->arrays[0].keys)
        finish_rehash(space, table);
}

void table_reserve(struct table_space *space, struct table *table, uint32_t keys)
{
    table_resize(space, table, size_for(space->rules, keys));
}

static bool maxmemory_refuses(const struct table_space *space, const struct table *table,
                              uint32_t size)
{
    const struct table_rules *rules = space->rules;
    const struct bucket_array *array = &table->arrays[0];
    return space->ledger->limit_bytes &&
           array->keys <= rules->forced_load * array->size * rules->bucket_slots &&
           space->ledger->used_bytes + array_bytes(space, size) > space->ledger->limit_bytes;
}

static bool is_full(const struct table_space *space, const struct table *table)
{
    return table->arrays[0].keys >= (uint64_t)table->arrays[0].size * space->rules->bucket_slots;
}

static uint32_t grown_size(const struct table_space *space, const struct table *table)
{
    const struct table_rules *rules = space->rules;
    const struct bucket_array *array = &table->arrays[0];
    if (table_is_rehashing(table) || !is_full(space, table) ||
        (space->forked && array->keys / rules->bucket_slots / array->size <= rules->fork_ratio))
        return 0;
    const uint32_t size = size_for(rules, (uint64_t)array->keys + 1);
    return maxmemory_refuses(space, table, size) ? 0 : size;
}

static uint32_t shrunk_size(const struct table_space *space, const struct table *table)
{
    const struct table_rules *rules = space->rules;
    const struct bucket_array *array = &table->arrays[0];
    if (array->keys > shrinks_at(rules, array->size) || array->size <= rules->least_buckets ||
        table_is_rehashing(table) || space->forked)
        return 0;
    const uint32_t size = size_for(rules, array->keys);
    return rules->shrink_refusable && maxmemory_refuses(space, table, size) ? 0 : size;
}

uint32_t table_cron_size(const struct table_space *space, const struct table *table)
{
    const uint32_t shrunk = shrunk_size(space, table);
    if (shrunk || !space->rules->resizes_eagerly || !table->arrays[0].size)
        return shrunk;
    return grown_size(space, table);
}

/* What a bucket of this many keys allocates for the next, and so also what it freed on losing one.
 */
static ALWAYS_INLINE int64_t overflow_step(const struct table_rules *rules, uint32_t length)
{
    const uint32_t beyond = length - rules->bucket_slots;
    return rules->overflow_bytes &
           -(uint32_t)((length >= rules->bucket_slots) & (beyond % rules->overflow_slots == 0));
}

/* Counts a key into or out of the bucket of a chain that does not have it now, and returns its
 * overflow. Where each key after the first needs one, there is no need to know how many there are.
 */
static ALWAYS_INLINE int64_t count_key(const struct table_rules *rules,
                                       const struct bucket_array *array, const entry_id *head,
                                       bool enters)
{
    if (!array->lengths)
        return rules->overflow_bytes & -(uint32_t)(*head != 0);
    uint32_t *length = &array->lengths[(head - array->heads) >> WIDE_CHAIN_BITS];
    return overflow_step(rules, enters ? (*length)++ : --*length);
}

static region_id *overflow_of(struct table_space *space, const struct table *table, entry_id id)
{
    return &table_key_regions(space, id)[table->of_deadlines ? PART_DEADLINE_LINK : PART_LINK];
}

/* A bucket's overflow is itemised under the key that made it needed. */
static NEVER_INLINE void place_overflow(struct table_space *space, const struct table *table,
                                        entry_id id, int64_t bytes)
{
    *overflow_of(space, table, id) = jemalloc_allocate(space->ledger->heap, bytes, bytes);
}

/* If the key that left had one that is still needed, or the other way round, another changes. */
static NEVER_INLINE void pass_overflow_on(struct table_space *space, const struct table *table,
                                          const struct bucket_array *array, entry_id id,
                                          bool frees_one)
{
    region_id *own = overflow_of(space, table, id), spare = *own;
    *own = 0;
    if (frees_one != (spare != 0)) {
        const uint32_t bucket = table_hash(space, space->arena.entries[id].key) & array->mask;
        const entry_id *head = &array->heads[bucket << space->rules->chain_bits];
        entry_id heir = *head;
        while (!heir || frees_one != (*overflow_of(space, table, heir) != 0))
            heir = heir ? *table_link(space, table, heir) : *++head;
        region_id *other = overflow_of(space, table, heir), others = *other;
        *other = spare;
        spare = others;
    }
    jemalloc_free(space->ledger->heap, spare);
}

static ALWAYS_INLINE entry_id *head_of(const struct table_space *space,
                                       const struct bucket_array *array, entry_id id)
{
    return chain_head(array, chain_hash(space, space->arena.entries[id].key));
}

static ALWAYS_INLINE void chain_push(const struct arena *arena, bool of_deadlines, entry_id *head,
                                     entry_id id)
{
    *arena_link(arena, of_deadlines, id) = *head;
    *head = id;
}

static ALWAYS_INLINE entry_id *pick_link(entry_id *link, entry_id id, entry_id *next)
{
    return (entry_id *)pick_address(*link ^ id, next, link);
}

/* The link of a chain that holds `id`, or else its last. */
static ALWAYS_INLINE entry_id *link_to(const struct arena *arena, bool of_deadlines, entry_id *link,
                                       entry_id id)
{
    /* As in chain_find, the first steps are taken without a branch. */
    link = pick_link(link, id, arena_link(arena, of_deadlines, *link));
    link = pick_link(link, id, arena_link(arena, of_deadlines, *link));
    while (RARELY(*link != id) && *link)
        link = arena_link(arena, of_deadlines, *link);
    return link;
}

static ALWAYS_INLINE bool chain_cut(const struct arena *arena, bool of_deadlines, entry_id *link,
                                    entry_id id)
{
    link = link_to(arena, of_deadlines, link, id);
    if (RARELY(*link != id))
        return false;
    *link = *arena_link(arena, of_deadlines, id);
    return true;
}

static ALWAYS_INLINE void array_add(struct table_space *space, const struct table *table,
                                    struct bucket_array *array, entry_id id)
{
    entry_id *head = head_of(space, array, id);
    if (space->rules->overflow_bytes) {
        const int64_t bytes = count_key(space->rules, array, head, true);
        space->ledger->used_bytes += bytes;
        if (RARELY(space->ledger->heap) && bytes)
            place_overflow(space, table, id, bytes);
    }
    chain_push(&space->arena, table->of_deadlines, head, id);
    array->keys++;
}

/* For a key that has been cut from the chain at `head`. */
static ALWAYS_INLINE void count_out(struct table_space *space, const struct table *table,
                                    struct bucket_array *array, const entry_id *head, entry_id id)
{
    array->keys--;
    if (space->rules->overflow_bytes) {
        const int64_t bytes = count_key(space->rules, array, head, false);
        space->ledger->used_bytes -= bytes;
        if (RARELY(space->ledger->heap))
            pass_overflow_on(space, table, array, id, bytes != 0);
    }
}

static ALWAYS_INLINE bool array_take(struct table_space *space, const struct table *table,
                                     struct bucket_array *array, entry_id id)
{
    entry_id *head = head_of(space, array, id);
    if (!chain_cut(&space->arena, table->of_deadlines, head, id))
        return false;
    count_out(space, table, array, head, id);
    return true;
}

/* Returns whether it had keys. */
static ALWAYS_INLINE bool move_bucket(struct table_space *space, struct table *table,
                                      uint32_t bucket, uint32_t chain_bits)
{
    const uint32_t keys_before = table->arrays[0].keys;
    entry_id *heads = &table->arrays[0].heads[bucket << chain_bits];
    for (entry_id *head = heads; head < heads + (1U << chain_bits); head++)
        for (entry_id id; (id = *head);) {
            *head = *table_link(space, table, id);
            count_out(space, table, &table->arrays[0], head, id);
            array_add(space, table, &table->arrays[1], id);
        }
    return table->arrays[0].keys != keys_before;
}

static bool is_paused(const struct table_space *space, const struct table *table)
{
    const uint32_t old = table->arrays[0].size, new = table->arrays[1].size;
    return space->forked && (old > new ? old / new : new / old) < space->rules->fork_ratio;
}

/* Asks for the first key of a chain well ahead, for the second of a nearer one, and so on. */
static ALWAYS_INLINE void fetch_chains(const struct table_space *space, const struct table *table,
                                       uint32_t chain)
{
    const struct bucket_array *old = &table->arrays[0];
#pragma GCC unroll 3
    for (uint32_t depth = 0; depth < FETCHED_LINKS; depth++) {
        entry_id id = *chain_head(old, chain + (FETCHED_LINKS - depth) * PREFETCH_CHAINS);
        for (uint32_t link = 0; link < depth; link++)
            id = *table_link(space, table, id);
        prefetch(&space->arena.entries[id]);
        if (table->of_deadlines)
            prefetch(&space->arena.deadlines[id]);
    }
}

static ALWAYS_INLINE bool move_next(struct table_space *space, struct table *table,
                                    uint32_t chain_bits)
{
    const uint32_t bucket = table->moved++;
    for (uint32_t i = 0; i < 1U << chain_bits; i++)
        fetch_chains(space, table, (bucket << chain_bits) + i);
    return move_bucket(space, table, bucket, chain_bits);
}

static bool has_more_to_move(const struct table_rules *rules, const struct table *table)
{
    return rules->step == STEP_TAKES_EACH ? table->moved < table->arrays[0].size
                                          : table->arrays[0].keys != 0;
}

/* As dictRehash, and as Valkey's rehashStep. */
void table_rehash(struct table_space *space, struct table *table, uint32_t steps)
{
    if (!table_is_rehashing(table) || is_paused(space, table))
        return;
    const struct table_rules *rules = space->rules;
    const bool passes_empty =
        rules->step == STEP_PASSES_EMPTY || (rules->step == STEP_PASSES_EMPTY_TO_SHRINK &&
                                             table->arrays[1].size < table->arrays[0].size);
    for (uint64_t empty_left = (uint64_t)steps * EMPTY_VISITS_PER_STEP;
         steps && has_more_to_move(rules, table);) {
        const bool had_keys = rules->chain_bits ? move_next(space, table, WIDE_CHAIN_BITS)
                                                : move_next(space, table, 0);
        if (had_keys || !passes_empty)
            steps--;
        else if (--empty_left == 0)
            return;
    }
    if (!has_more_to_move(rules, table))
        finish_rehash(space, table);
}

void table_rehash_for(struct table_space *space, struct table *table, uint64_t key)
{
    if (!table_keys(table))
        return;
    const uint32_t bucket = table_hash(space, key) & table->arrays[0].mask;
    if (!space->rules->rehashes_own_bucket || is_paused(space, table) ||
        !move_bucket(space, table, bucket, 0))
        table_rehash(space, table, 1);
    else if (!table->arrays[0].keys)
        finish_rehash(space, table);
}

static NEVER_INLINE bool insert_and_resize(struct table_space *space, struct table *table,
                                           entry_id id)
{
    table_step(space, table, space->arena.entries[id].key);
    uint32_t size = 0;
    if (RARELY(is_full(space, table))) {
        if (!table->arrays[0].size)
            table_reserve(space, table, 1);
        else if ((size = grown_size(space, table)))
            table_resize(space, table, size);
    }
    array_add(space, table, &table->arrays[table_is_rehashing(table)], id);
    return size != 0;
}

static NEVER_INLINE void remove_and_resize(struct table_space *space, struct table *table,
                                           entry_id id)
{
    table_step(space, table, space->arena.entries[id].key);
    if (!array_take(space, table, &table->arrays[0], id))
        array_take(space, table, &table->arrays[1], id);
    const uint32_t size = space->rules->resizes_eagerly ? shrunk_size(space, table) : 0;
    if (size)
        table_resize(space, table, size);
}

ALWAYS_INLINE bool table_insert(struct table_space *space, struct table *table, bool of_deadlines,
                                entry_id id)
{
    if (RARELY(table->arrays[0].keys >= table->quiet_below))
        return insert_and_resize(space, table, id);
    table->arrays[0].keys++;
    entry_id *link = head_of(space, table->arrays, id);
    /* Keys that stay are then found at the first link, and are not pushed down by passing ones. */
    if (!of_deadlines && space->appends)
        link = link_to(&space->arena, false, link, 0);
    chain_push(&space->arena, of_deadlines, link, id);
    return false;
}

ALWAYS_INLINE void table_remove(struct table_space *space, struct table *table, bool of_deadlines,
                                entry_id id)
{
    if (RARELY(table->arrays[0].keys <= table->quiet_above)) {
        remove_and_resize(space, table, id);
        return;
    }
    table->arrays[0].keys--;
    chain_cut(&space->arena, of_deadlines, head_of(space, table->arrays, id), id);
}

int64_t table_bytes(const struct table_space *space, const struct table *table)
{
    const uint32_t bits = space->rules->chain_bits;
    int64_t bytes = 0;
    for (const struct bucket_array *array = table->arrays; array < table->arrays + 2; array++) {
        bytes += array_bytes(space, array->size);
        for (uint32_t bucket = 0; space->rules->overflow_bytes && bucket < array->size; bucket++) {
            uint32_t length = 0;
            for (uint32_t chain = bucket << bits; chain < (bucket + 1) << bits; chain++)
                for (entry_id id = array->heads[chain]; id; id = *table_link(space, table, id))
                    bytes += overflow_step(space->rules, length++);
        }
    }
    return bytes;
}
