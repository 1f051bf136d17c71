#include "core/keyspace/slot_tables.h"

#include "core/base/units.h"
#include "core/keyspace/sweep_map.h"
#include "core/request/slot.h"

#include <math.h>

enum { TABLES_PER_TICK = 16, LEAST_KEYS_PER_WANTED = 10, WORD_BITS = 64 };

struct slot_table {
    struct table table;
    region_id header;
};

struct slot_set {
    uint64_t words[SLOT_COUNT / WORD_BITS];
};

/* As a kvstore. */
struct store {
    struct slot_table *tables[SLOT_COUNT];
    uint32_t sums[SLOT_COUNT + 1]; /* of the slots' keys, as a Fenwick tree */
    struct slot_set used;
    struct slot_set changed; /* their tables may want another size */
    uint32_t keys, table_count, rehash_slot;
    int64_t header_bytes;
};

struct slot_tables {
    struct table_space space; /* its arena has only the keys' hashes and links */
    struct store stores[2];   /* by of_deadlines */
    uint32_t slots, resize_slot;
    struct id_list gathered;
};

static const struct table_rules costless_dict = {
    .bucket_slots = 1, .least_buckets = 4, .buckets_per_32_keys = 32, .shrink_per_mille = 100};

static void set_slot(struct slot_set *set, uint32_t slot, bool is_member)
{
    uint64_t *word = &set->words[slot / WORD_BITS];
    *word = (*word & ~(UINT64_C(1) << slot % WORD_BITS)) | (uint64_t)is_member << slot % WORD_BITS;
}

/* The first member from `slot` on, or `end` if there is none before that. */
static uint32_t next_slot(const struct slot_set *set, uint32_t slot, uint32_t end)
{
    uint64_t mask = UINT64_MAX << slot % WORD_BITS;
    for (uint32_t at = slot / WORD_BITS; at * WORD_BITS < end; at++, mask = UINT64_MAX)
        if (set->words[at] & mask)
            return (uint32_t)least_of(end, at * WORD_BITS +
                                               (uint32_t)__builtin_ctzll(set->words[at] & mask));
    return end;
}

void slot_tables_start(struct keyspace *keys, const struct server *server, double sample_rate)
{
    struct allocator *allocator = keys->space.arena.allocator;
    struct slot_tables *all = keys->slots = allocate(allocator, 1, sizeof *all);
    all->space = (struct table_space){.salt = keys->space.salt, .ledger = keys->space.ledger};
    table_use_rules(&all->space, keys->space.rules);
    arena_init(&all->space.arena, allocator);
    all->stores[false].header_bytes = server->cluster.main_table_bytes;
    all->stores[true].header_bytes = server->cluster.expires_table_bytes;
    /* A sample of the keys fills as few tables as leaves each its true load. */
    all->slots = (uint32_t)ceil(SLOT_COUNT * sample_rate);
    table_use_rules(&keys->space, &costless_dict);
    keys->footprint.quick_names = 0;
}

static uint32_t slot_for(const struct slot_tables *all, uint64_t key)
{
    return slot_of_key(key) * all->slots / SLOT_COUNT;
}

static void count_key(struct store *store, uint32_t slot, int32_t change)
{
    store->keys += (uint32_t)change;
    for (uint32_t at = slot + 1; at <= SLOT_COUNT; at += at & -at)
        store->sums[at] += (uint32_t)change;
}

/* The slot of the key that has `rank` others before it. */
static uint32_t slot_at_rank(const struct store *store, uint32_t rank)
{
    uint32_t slot = 0;
    for (uint32_t step = SLOT_COUNT / 2; step; step /= 2) {
        const uint32_t sum = store->sums[slot + step], passes = -(uint32_t)(sum <= rank);
        rank -= sum & passes;
        slot += step & passes;
    }
    return slot;
}

/* Work on the tables goes between these two, so that the keyspace counts those that rehash. */
static struct table_space *enter(struct keyspace *keys)
{
    keys->slots->space.forked = keys->space.forked;
    keys->space.rehashing -= keys->slots->space.rehashing;
    return &keys->slots->space;
}

static void leave(struct keyspace *keys)
{
    keys->space.rehashing += keys->slots->space.rehashing;
}

/* Every change to a table comes through here, for the sake of skipping idle ticks. */
static struct table *to_change(struct keyspace *keys, struct store *store, uint32_t slot)
{
    struct table *table = &store->tables[slot]->table;
    set_slot(&store->changed, slot, true);
    if (keys->databases->map && table->of_deadlines)
        sweep_map_note_slot(keys->databases->map, slot);
    return table;
}

/* A lookup or a sample changes a table only while it rehashes. */
static struct table *to_read(struct keyspace *keys, struct store *store, uint32_t slot)
{
    struct table *table = &store->tables[slot]->table;
    return table_is_rehashing(table) ? to_change(keys, store, slot) : table;
}

static void create_table(struct table_space *space, struct store *store, uint32_t slot,
                         bool of_deadlines)
{
    struct slot_table *own = allocate(space->arena.allocator, 1, sizeof *own);
    table_init(&own->table, of_deadlines);
    store->table_count++;
    space->ledger->used_bytes += store->header_bytes;
    if (space->ledger->heap)
        own->header =
            jemalloc_allocate(space->ledger->heap, store->header_bytes, store->header_bytes);
    store->tables[slot] = own;
    set_slot(&store->used, slot, true);
}

static void free_table(struct table_space *space, struct store *store, uint32_t slot)
{
    struct slot_table *own = store->tables[slot];
    table_clear(space, &own->table);
    store->table_count--;
    space->ledger->used_bytes -= store->header_bytes;
    if (own->header)
        jemalloc_free(space->ledger->heap, own->header);
    release(space->arena.allocator, own);
    store->tables[slot] = NULL;
    set_slot(&store->used, slot, false);
}

void slot_tables_insert(struct keyspace *keys, bool of_deadlines, entry_id id)
{
    struct table_space *space = enter(keys);
    struct store *store = &keys->slots->stores[of_deadlines];
    const uint64_t key = keys->space.arena.entries[id].key;
    const uint32_t slot = slot_for(keys->slots, key);
    while (space->arena.capacity < keys->space.arena.capacity)
        arena_grow(&space->arena);
    space->arena.entries[id].key = key;
    if (of_deadlines)
        arena_deadline(&space->arena, id);
    if (!store->tables[slot])
        create_table(space, store, slot, of_deadlines);
    table_insert(space, to_change(keys, store, slot), of_deadlines, id);
    count_key(store, slot, 1);
    leave(keys);
}

void slot_tables_remove(struct keyspace *keys, bool of_deadlines, entry_id id)
{
    struct table_space *space = enter(keys);
    struct store *store = &keys->slots->stores[of_deadlines];
    const uint32_t slot = slot_for(keys->slots, space->arena.entries[id].key);
    table_remove(space, to_change(keys, store, slot), of_deadlines, id);
    count_key(store, slot, -1);
    if (!table_keys(&store->tables[slot]->table))
        free_table(space, store, slot);
    leave(keys);
}

void slot_tables_step(struct keyspace *keys, bool of_deadlines, uint64_t key)
{
    struct store *store = &keys->slots->stores[of_deadlines];
    const uint32_t slot = slot_for(keys->slots, key);
    if (!store->tables[slot])
        return;
    table_step(enter(keys), to_read(keys, store, slot), key);
    leave(keys);
}

void slot_tables_write_bucket(struct keyspace *keys, bool of_deadlines, uint64_t key)
{
    const struct slot_table *own =
        keys->slots->stores[of_deadlines].tables[slot_for(keys->slots, key)];
    if (own)
        table_write_bucket(&keys->slots->space, &own->table, key);
}

/* As kvstoreGetFairRandomDictIndex. */
static struct table *fair_table(struct keyspace *keys, struct store *store)
{
    const uint32_t rank = (uint32_t)random_below(&keys->sampling.random, store->keys);
    return to_read(keys, store, slot_at_rank(store, rank));
}

/* As performEvictions, which tries further slots until it has enough, and keeps all that it got. */
void slot_tables_sample(struct keyspace *keys, bool of_deadlines, uint32_t wanted)
{
    struct table_space *space = enter(keys);
    struct store *store = &keys->slots->stores[of_deadlines];
    struct id_list *picked = &keys->sampling.picked, gathered = keys->slots->gathered;
    uint32_t tries = store->keys < wanted * LEAST_KEYS_PER_WANTED ? 1 : store->table_count;
    for (gathered.count = 0; tries && gathered.count < wanted; tries--) {
        sample_keys(&keys->sampling, space, fair_table(keys, store), wanted);
        for (uint32_t i = 0; i < picked->count; i++)
            id_list_add(&gathered, space->arena.allocator, picked->ids[i]);
    }
    keys->slots->gathered = *picked;
    *picked = gathered;
    leave(keys);
}

entry_id slot_tables_random_key(struct keyspace *keys, bool of_deadlines)
{
    struct table *table = fair_table(keys, &keys->slots->stores[of_deadlines]);
    const entry_id id = sample_random_key(&keys->sampling, enter(keys), table);
    leave(keys);
    return id;
}

/* A lap begins at slot 0, whether that has keys or not. */
uint32_t slot_tables_next_stop(const struct keyspace *keys, uint32_t slot)
{
    return slot ? next_slot(&keys->slots->stores[true].used, slot, SLOT_COUNT) : 0;
}

/* A table under 1% full is passed over until it has shrunk. */
const struct table *slot_tables_swept(const struct keyspace *keys, uint32_t slot)
{
    const struct slot_table *own = keys->slots->stores[true].tables[slot];
    return own && !table_is_sparse(&keys->slots->space, &own->table) ? &own->table : NULL;
}

/* As kvstoreScan. */
bool slot_tables_sweep(struct keyspace *keys, struct sweep_cursor *cursor)
{
    const struct table *table = slot_tables_swept(keys, cursor->slot);
    if (table)
        sweep_like_scan(&keys->sampling, &keys->slots->space, table, &cursor->bucket);
    else
        cursor->bucket = 0;
    if (cursor->bucket)
        return false;
    cursor->slot = slot_tables_next_stop(keys, cursor->slot + 1) % SLOT_COUNT;
    return !cursor->slot;
}

static uint32_t wanted_size(const struct table_space *space, const struct store *store,
                            uint32_t slot)
{
    return store->tables[slot] ? table_cron_size(space, &store->tables[slot]->table) : 0;
}

static uint32_t tables_per_tick(const struct slot_tables *all)
{
    return (uint32_t)least_of(TABLES_PER_TICK, all->slots);
}

void slot_tables_resize(struct keyspace *keys)
{
    struct table_space *space = enter(keys);
    struct slot_tables *all = keys->slots;
    for (struct store *store = all->stores; store < all->stores + 2; store++)
        for (uint32_t i = 0; i < tables_per_tick(all); i++) {
            const uint32_t slot = (all->resize_slot + i) % all->slots;
            const uint32_t size = wanted_size(space, store, slot);
            if (size)
                table_resize(space, to_change(keys, store, slot), size);
        }
    leave(keys);
}

/* The first slot in the range whose table wants another size, or `end`. */
static uint32_t next_to_resize(const struct table_space *space, struct store *store, uint32_t slot,
                               uint32_t end)
{
    while ((slot = next_slot(&store->changed, slot, end)) < end && !wanted_size(space, store, slot))
        set_slot(&store->changed, slot, false);
    return slot;
}

uint64_t slot_tables_quiet_ticks(struct keyspace *keys, uint64_t most)
{
    const struct table_space *space = enter(keys);
    struct slot_tables *all = keys->slots;
    const uint32_t from = all->resize_slot;
    const uint32_t end =
        from + (uint32_t)least_of((int64_t)most * tables_per_tick(all), all->slots);
    for (struct store *store = all->stores; store < all->stores + 2; store++) {
        uint32_t found = next_to_resize(space, store, from, (uint32_t)least_of(end, all->slots));
        if (found == all->slots)
            found += next_to_resize(space, store, 0, end - all->slots);
        if (found < end)
            most = (uint64_t)least_of((int64_t)most, (found - from) / tables_per_tick(all));
    }
    leave(keys);
    return most;
}

void slot_tables_pass_ticks(struct keyspace *keys, uint64_t ticks)
{
    struct slot_tables *all = keys->slots;
    all->resize_slot = (uint32_t)((all->resize_slot + ticks * tables_per_tick(all)) % all->slots);
}

uint64_t slot_tables_rehash(struct keyspace *keys, uint64_t most_steps)
{
    struct table_space *space = enter(keys);
    struct slot_tables *all = keys->slots;
    uint64_t steps = 0;
    for (struct store *store = all->stores; store < all->stores + 2; store++)
        for (uint32_t left = all->slots; left && space->rehashing && steps < most_steps; left--) {
            struct slot_table *own = store->tables[store->rehash_slot];
            for (; own && table_is_rehashing(&own->table) && steps < most_steps; steps++)
                table_rehash(space, to_change(keys, store, store->rehash_slot), 1);
            if (steps < most_steps)
                store->rehash_slot = (store->rehash_slot + 1) % all->slots;
        }
    leave(keys);
    return steps;
}

int64_t slot_tables_bytes(const struct keyspace *keys)
{
    const struct slot_tables *all = keys->slots;
    int64_t bytes = 0;
    for (const struct store *store = all->stores; store < all->stores + 2; store++)
        for (uint32_t slot = 0; slot < all->slots; slot++)
            if (store->tables[slot])
                bytes +=
                    store->header_bytes + table_bytes(&all->space, &store->tables[slot]->table);
    return bytes;
}
