#include "core/keyspace.h"

#include "core/eviction.h"
#include "core/keys.h"

#include <stdlib.h>

#define NS_PER_MINUTE (60 * NS_PER_S)

struct database *keyspace_open_database(struct keyspace *keyspace, uint8_t db)
{
    struct database *database = &keyspace->databases[db];
    database->tallies = allocate(keyspace->allocator, MAX_CLASSES, sizeof *database->tallies);
    uint32_t at = keyspace->open_count++;
    for (; at > 0 && keyspace->open[at - 1] > db; at--)
        keyspace->open[at] = keyspace->open[at - 1];
    keyspace->open[at] = db;
    return database;
}

void keyspace_cache_lru_clock(struct keyspace *keyspace)
{
    const int64_t unix_ns = keyspace->settings.start_unix_ns + keyspace->now_ns;
    keyspace->usage.lru_clock =
        (uint32_t)(unix_ns / keyspace->settings.lru_resolution_ns) & LRU_CLOCK_MAX;
}

void keyspace_read_clocks(struct keyspace *keyspace)
{
    const int64_t unix_ns = keyspace->settings.start_unix_ns + keyspace->now_ns;
    keyspace->usage.minute = (uint32_t)(unix_ns / NS_PER_MINUTE) & LFU_MINUTE_MAX;
    int64_t valid_ns = NS_PER_MINUTE - unix_ns % NS_PER_MINUTE;
    const int64_t step_ns = keyspace->settings.lru_resolution_ns;
    if (1000 / keyspace->hz * NS_PER_MS > step_ns) {
        keyspace_cache_lru_clock(keyspace);
        const int64_t step_left_ns = step_ns - unix_ns % step_ns;
        valid_ns = step_left_ns < valid_ns ? step_left_ns : valid_ns;
    }
    keyspace->clocks_expire_ns = keyspace->now_ns + valid_ns;
}

static enum touch_mode touch_mode_of(const struct policy *policy, bool forked)
{
    const struct order *order = policy->order;
    if (order)
        return order->requeues_hits ? TOUCH_REQUEUE : order->touch ? TOUCH_ORDER : TOUCH_HITS;
    if (forked || policy->score == SCORE_UNMODIFIED)
        return TOUCH_NOTHING;
    return policy->score == SCORE_RARITY ? TOUCH_COUNT : TOUCH_STAMP;
}

void keyspace_set_forked(struct keyspace *keyspace, bool forked)
{
    keyspace->space.forked = forked;
    keyspace->touch_mode = touch_mode_of(keyspace->policy, forked);
}

struct use {
    float time_s;
    entry_id id;
};

static int by_time(const void *left, const void *right)
{
    const struct use *a = left, *b = right;
    if (a->time_s != b->time_s)
        return a->time_s < b->time_s ? -1 : 1;
    return a->id < b->id ? -1 : 1;
}

/* Exact policies share no data with each other or with Redis's, so the keys start afresh, in the
 * order of their last use. */
static void restart_usage(struct keyspace *keyspace)
{
    const struct arena *arena = &keyspace->space.arena;
    const struct order *order = keyspace->policy->order;
    release_all(&keyspace->order_allocator);
    if (order)
        keyspace->order_state = allocate(&keyspace->order_allocator, 1, order->state_bytes);
    for (size_t i = 0; i < keyspace->order.queue_count; i++) {
        keyspace->queues[i] = (struct queue){0};
        ring_init(&keyspace->queues[i].ring, arena, &keyspace->order_allocator);
    }
    struct use *uses = allocate(keyspace->allocator, keyspace->key_count, sizeof *uses);
    size_t count = 0;
    for (entry_id id = 0; (id = arena_next(arena, id));)
        uses[count++] = (struct use){arena->entries[id].used_s, id};
    qsort(uses, count, sizeof *uses, by_time);
    for (size_t i = 0; i < count; i++)
        key_start_usage(keyspace, uses[i].id);
    release(keyspace->allocator, uses);
}

static void restart_timers(struct keyspace *keyspace)
{
    const struct arena *arena = &keyspace->space.arena;
    release(keyspace->allocator, keyspace->timers.nodes);
    release(keyspace->allocator, keyspace->timers.places);
    keyspace->timers = (struct heap){0};
    for (entry_id id = 0; (id = arena_next(arena, id));)
        if (arena->entries[id].flags & ENTRY_EXPIRES)
            key_set_timer(keyspace, id);
}

static void apply(struct keyspace *keyspace, const struct settings *settings,
                  const struct policy *policy, const struct order *old_order)
{
    const struct settings old = keyspace->settings;
    keyspace->settings = *settings;
    keyspace->policy = policy;
    keyspace->order = policy->order ? *policy->order : (struct order){0};
    keyspace->weighs_bytes = keyspace->order.reweigh && !settings->max_keys;
    keyspace->space.appends = policy->order && !keyspace->space.rules->overflow_bytes;
    keyspace->space.limit_bytes = settings->maxmemory_bytes;
    keyspace->space.used_bytes +=
        settings->base_bytes + settings->client_bytes - old.base_bytes - old.client_bytes;
    keyspace_note_peak(keyspace);
    usage_configure(&keyspace->usage, settings);
    keyspace_read_clocks(keyspace);
    keyspace_set_forked(keyspace, keyspace->space.forked);
    /* Exact policies weigh keys in bytes or by the piece, according to the kind of limit. */
    if (policy->order != old_order || (policy->order && !settings->max_keys != !old.max_keys))
        restart_usage(keyspace);
    if (settings->expiry != old.expiry)
        restart_timers(keyspace);
    eviction_reconfigure(keyspace, &old);
}

void keyspace_configure(struct keyspace *keyspace, const struct settings *settings)
{
    const bool same_policy = settings->policy == keyspace->settings.policy;
    apply(keyspace, settings, same_policy ? keyspace->policy : policy_at((size_t)settings->policy),
          keyspace->policy->order);
}

struct keyspace *keyspace_create(struct allocator *allocator, const struct settings *settings,
                                 const struct policy *policy, uint64_t stream)
{
    struct keyspace *keyspace = allocate(allocator, 1, sizeof *keyspace);
    struct random random = random_stream((uint64_t)settings->seed, ~stream);
    keyspace->allocator = allocator;
    keyspace->order_allocator.budget = allocator->budget;
    keyspace->server = server_at((size_t)settings->server);
    footprint_init(&keyspace->footprint, keyspace->server->layout, settings->allocator_quantum);
    keyspace->space.rules = keyspace->server->tables;
    keyspace->space.salt = random_next(&random) | 1;
    keyspace->hz = settings->hz;
    keyspace->calendar.step_ns = settings->interval_ns;
    keyspace->eviction.over_since_ns = -1;
    keyspace->stats.first_refusal_ns = -1;
    arena_init(&keyspace->space.arena, allocator);
    sampling_init(&keyspace->sampling, random);
    for (size_t db = 0; db < MAX_DATABASES; db++) {
        table_init(&keyspace->databases[db].main, false);
        table_init(&keyspace->databases[db].expires, true);
    }
    if (settings->miss_causes)
        history_start(&keyspace->history, allocator);
    apply(keyspace, settings, policy ? policy : policy_at((size_t)settings->policy), NULL);
    keyspace_cache_lru_clock(keyspace);
    return keyspace;
}

void keyspace_close(struct keyspace *keyspace)
{
    release_all(&keyspace->order_allocator);
}

void keyspace_reset_stats(struct keyspace *keyspace, int64_t since_ns)
{
    history_settle(&keyspace->history);
    for (uint32_t i = 0; i < keyspace->open_count; i++) {
        struct tally *tallies = keyspace->databases[keyspace->open[i]].tallies;
        for (size_t class_id = 0; class_id < MAX_CLASSES; class_id++) {
            release(keyspace->allocator, tallies[class_id].expiry_lag);
            tallies[class_id] = (struct tally){0};
        }
    }
    keyspace->stats = (struct stats){.since_ns = since_ns,
                                     .first_refusal_ns = -1,
                                     .peak_bytes = keyspace->space.used_bytes,
                                     .peak_demand_bytes = keyspace->stats.peak_demand_bytes};
    if (keyspace->eviction.over_since_ns >= 0)
        keyspace->eviction.over_since_ns = since_ns;
}

/* Adds each stored key's time as a stale key so far to its tally, or takes it off. */
static void credit_stale_time(struct keyspace *keyspace, int64_t sign)
{
    const struct arena *arena = &keyspace->space.arena;
    for (entry_id id = 0; (id = arena_next(arena, id));)
        if (arena->entries[id].flags & ENTRY_EXPIRES)
            key_add_stale_time(keyspace, id, keyspace->now_ns, sign, key_tally(keyspace, id));
}

void keyspace_inherit_stats(struct keyspace *heir, struct keyspace *from)
{
    history_settle(&from->history);
    credit_stale_time(from, 1);
    keyspace_reset_stats(heir, 0);
    for (uint32_t i = 0; i < from->open_count; i++)
        memcpy(keyspace_database(heir, from->open[i])->tallies,
               from->databases[from->open[i]].tallies, MAX_CLASSES * sizeof(struct tally));
    heir->stats = from->stats;
    keyspace_note_peak(heir);
    heir->history = from->history;
    heir->observer = from->observer;
    heir->growth_count = from->growth_count;
    memcpy(heir->growths, from->growths, sizeof heir->growths);
    credit_stale_time(heir, -1);

    /* Keys that only one of the two holds count as deleted or created by the change. */
    const struct arena *lost = &from->space.arena, *kept = &heir->space.arena;
    for (entry_id id = 0; (id = arena_next(lost, id));) {
        const struct entry *entry = &lost->entries[id];
        if (!key_find(heir, entry->db, entry->key)) {
            heir->databases[entry->db].tallies[entry->class_id].departed[DELETED]++;
            history_note(&heir->history, entry->db, entry->key, MISS_DELETED);
        }
    }
    for (entry_id id = 0; (id = arena_next(kept, id));)
        if (!key_find(from, kept->entries[id].db, kept->entries[id].key))
            key_tally(heir, id)->created++;
}
