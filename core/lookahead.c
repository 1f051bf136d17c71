#include "core/lookahead.h"

#include "core/keyspace.h"

/* Moves a guess on along its chain unless it is right. Returns whether it needs another look. */
static ALWAYS_INLINE bool follow(const struct entry *entries, entry_id *guess, uint64_t key)
{
    const size_t id = *guess, next = entries[id].next;
    const uint64_t found = entries[id].key;
    *guess = (entry_id)pick_if_equal(key, found, id, next);
    const size_t pending = pick_if_equal(key, found, 0, next);
    __builtin_prefetch(&entries[pending]);
    return pending != 0;
}

static void start_at_heads(const struct keyspace *keyspace, const struct request *requests,
                           size_t count, entry_id *restrict guesses)
{
    const struct table_space *space = &keyspace->space;
    for (size_t i = 0; i < count;) {
        const uint8_t db = requests[i].db;
        const struct bucket_array array = keyspace->databases[db].main.arrays[0];
        do {
            guesses[i] = array.heads[table_hash(space, requests[i].key) & array.mask];
            __builtin_prefetch(&space->arena.entries[guesses[i]]);
        } while (++i < count && requests[i].db == db);
    }
}

static void announce_misses(struct keyspace *keyspace, const struct request *requests, size_t count)
{
    uint64_t names[LOOKAHEAD];
    size_t missing = 0;
    for (size_t i = 0; i < count; i++) {
        names[missing] = history_record(requests[i].db, requests[i].key);
        missing += !keyspace->lookahead.guesses[i];
    }
    keyspace->order.prepare(keyspace, names, missing);
}

void lookahead_fill(struct keyspace *keyspace, const struct request *requests, size_t count)
{
    const struct arena *arena = &keyspace->space.arena;
    const struct entry *entries = arena->entries;
    entry_id *guesses = keyspace->lookahead.guesses;
    count = count < LOOKAHEAD ? count : LOOKAHEAD;
    keyspace->lookahead.taken = 0;
    keyspace->lookahead.count = (uint32_t)count;

    start_at_heads(keyspace, requests, count, guesses);
    uint16_t open[LOOKAHEAD];
    size_t open_count = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        open[open_count] = (uint16_t)i;
        open_count += follow(entries, &guesses[i], requests[i].key);
    }
    while (open_count) {
        const size_t were_open = open_count;
        open_count = 0;
        for (size_t turn = 0; turn < were_open; turn++) {
            const uint16_t i = open[open_count] = open[turn];
            open_count += follow(entries, &guesses[i], requests[i].key);
        }
    }
    for (size_t i = 0; keyspace->deadline_count && i < count; i++)
        __builtin_prefetch(&arena->deadlines[guesses[i]]);
    if (keyspace->order.prepare)
        announce_misses(keyspace, requests, count);
}
