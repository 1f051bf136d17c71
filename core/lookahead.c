#include "core/lookahead.h"

#include "core/keyspace.h"

/* Moves a guess on along its chain unless it is right. Returns whether it needs another look. */
static ALWAYS_INLINE bool follow(const struct entry *entries, entry_id *guess, uint64_t key)
{
    const entry_id next = pick_if_equal(entries[*guess].key, key, 0, entries[*guess].next);
    *guess = pick_if_equal(entries[*guess].key, key, *guess, next);
    __builtin_prefetch(&entries[next]);
    return next != 0;
}

void lookahead_fill(struct keyspace *keyspace, const struct request *requests, size_t count)
{
    const struct table_space *space = &keyspace->space;
    const struct entry *entries = space->arena.entries;
    entry_id *guesses = keyspace->lookahead.guesses;
    count = count < LOOKAHEAD ? count : LOOKAHEAD;
    keyspace->lookahead.taken = 0;
    keyspace->lookahead.count = (uint32_t)count;

    for (size_t i = 0; i < count; i++) {
        const struct bucket_array *array = keyspace->databases[requests[i].db].main.arrays;
        guesses[i] = array->heads[table_hash(space, requests[i].key) & array->mask];
        __builtin_prefetch(&entries[guesses[i]]);
    }
    uint16_t open[LOOKAHEAD];
    size_t open_count = 0;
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
        __builtin_prefetch(&space->arena.deadlines[guesses[i]]);
}
