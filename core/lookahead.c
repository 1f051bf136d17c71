#include "core/lookahead.h"

#include "core/keyspace.h"

/* How many groups behind the first stage each of the others works. A group's later links are
 * followed during the step that is left free. */
enum stage { FETCH_BUCKETS, READ_BUCKETS, FIRST_LINK, ANNOUNCE = FIRST_LINK + 2, READY = ANNOUNCE };

struct span {
    size_t first, end;
};

static struct span span_at(const struct lookahead *ahead, enum stage stage)
{
    const int64_t first = (int64_t)ahead->stage_front - (int64_t)stage * LOOKAHEAD_GROUP;
    return (struct span){(size_t)most_of(first, 0),
                         (size_t)most_of(least_of(first + LOOKAHEAD_GROUP, ahead->count), 0)};
}

/* Between these two stages, a request's guess holds its hash. */
static ALWAYS_INLINE void visit_buckets(struct keyspace *keyspace, const struct request *window,
                                        enum stage stage)
{
    const struct table_space space = keyspace->space;
    const struct span span = span_at(&keyspace->lookahead, stage);
    entry_id *const guesses = keyspace->lookahead.guesses;
    for (size_t i = span.first; i < span.end;) {
        const struct bucket_array array = keyspace->databases[window[i].db].main.arrays[0];
        const size_t end_of_db = keyspace->open_count == 1 ? span.end : i + 1;
#pragma GCC unroll 4
        for (; i < end_of_db; i++) {
            if (stage == FETCH_BUCKETS) {
                guesses[i] = table_hash(&space, window[i].key);
                prefetch(&array.heads[guesses[i] & array.mask]);
            } else {
                guesses[i] = array.heads[guesses[i] & array.mask];
                prefetch(&space.arena.entries[guesses[i]]);
            }
        }
    }
}

/* Moves a guess on along its chain unless it is right. Returns whether it needs another look. */
static ALWAYS_INLINE bool follow(const struct entry *entries, entry_id *guess, uint64_t key)
{
    const size_t id = *guess, next = entries[id].next;
    const uint64_t found = entries[id].key;
    *guess = (entry_id)pick_if_equal(key, found, id, next);
    const size_t pending = pick_if_equal(key, found, 0, next);
    prefetch(&entries[pending]);
    return pending != 0;
}

static void follow_chains(struct keyspace *keyspace, const struct request *window)
{
    struct lookahead *ahead = &keyspace->lookahead;
    const struct entry *entries = keyspace->space.arena.entries;
    const size_t were_open = ahead->open_count;
    size_t open_count = 0;
    for (size_t turn = 0; turn < were_open; turn++) {
        const size_t i = ahead->open[open_count] = ahead->open[turn];
        open_count += follow(entries, &ahead->guesses[i], window[i].key);
    }
    const struct span span = span_at(ahead, FIRST_LINK);
#pragma GCC unroll 2
    for (size_t i = span.first; i < span.end; i++) {
        ahead->open[open_count] = i;
        open_count += follow(entries, &ahead->guesses[i], window[i].key);
    }
    ahead->open_count = (uint32_t)open_count;
}

static void fetch_deadlines(const struct keyspace *keyspace)
{
    const struct span span = span_at(&keyspace->lookahead, ANNOUNCE);
    for (size_t i = span.first; i < span.end; i++)
        prefetch(&keyspace->space.arena.deadlines[keyspace->lookahead.guesses[i]]);
}

/* The buckets that a write or a rehash needs, beside the one that the guess comes from. */
static void fetch_other_buckets(const struct keyspace *keyspace, const struct request *window)
{
    const struct span span = span_at(&keyspace->lookahead, ANNOUNCE);
    for (size_t i = span.first; i < span.end; i++) {
        const struct database *database = &keyspace->databases[window[i].db];
        const struct bucket_array *main =
            &database->main.arrays[table_is_rehashing(&database->main)];
        const struct bucket_array *expires =
            &database->expires.arrays[table_is_rehashing(&database->expires)];
        const uint32_t hash = table_hash(&keyspace->space, window[i].key);
        prefetch(&main->heads[hash & main->mask]);
        prefetch(&expires->heads[hash & expires->mask]);
    }
}

static void announce_hits(const struct keyspace *keyspace)
{
    const struct span span = span_at(&keyspace->lookahead, ANNOUNCE);
    if (span.first < span.end)
        keyspace->order.prepare_touch(keyspace, &keyspace->lookahead.guesses[span.first],
                                      span.end - span.first);
}

static void announce_misses(struct keyspace *keyspace, const struct request *window)
{
    const struct span span = span_at(&keyspace->lookahead, ANNOUNCE);
    uint64_t names[LOOKAHEAD_GROUP];
    size_t missing = 0;
    for (size_t i = span.first; i < span.end; i++) {
        names[missing] = history_record(window[i].db, window[i].key);
        missing += !keyspace->lookahead.guesses[i];
    }
    keyspace->order.prepare(keyspace, names, missing);
}

NEVER_INLINE void lookahead_advance(struct keyspace *keyspace, const struct request *requests,
                                    size_t count)
{
    struct lookahead *ahead = &keyspace->lookahead;
    if (ahead->taken == ahead->count) {
        ahead->count = (uint32_t)least_of((int64_t)count, LOOKAHEAD_WINDOW);
        ahead->ready = ahead->taken = ahead->stage_front = ahead->open_count = 0;
    }
    const struct request *window = requests - ahead->taken;
    while (ahead->ready == ahead->taken) {
        visit_buckets(keyspace, window, FETCH_BUCKETS);
        follow_chains(keyspace, window);
        visit_buckets(keyspace, window, READ_BUCKETS);
        if (keyspace->deadline_count)
            fetch_deadlines(keyspace);
        if (keyspace->space.rehashing || keyspace->deadline_count > CACHED_BELOW)
            fetch_other_buckets(keyspace, window);
        if (keyspace->order.prepare_touch)
            announce_hits(keyspace);
        if (keyspace->order.prepare)
            announce_misses(keyspace, window);
        ahead->ready = (uint32_t)span_at(ahead, READY).end;
        ahead->stage_front += LOOKAHEAD_GROUP;
    }
}
