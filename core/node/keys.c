#include "core/node/keys.h"

#include "core/keyspace/placement.h"
#include "core/keyspace/slot_tables.h"
#include "core/keyspace/sweep_map.h"
#include "core/memory/holdings.h"

enum { LAZY_FREE_ABOVE = 64 }; /* allocations; fewer are not worth a thread */

static ALWAYS_INLINE void add_stale_time(const struct node *node, int64_t from_ns, int64_t until_ns,
                                         int64_t sign, int64_t bytes, struct tally *tally)
{
    const int64_t stale_ns = until_ns - most_of(from_ns, node->stats.since_ns);
    if (stale_ns <= 0)
        return;
    const double stale_s = (double)(sign * stale_ns) * 1e-9;
    tally->stale_key_s += stale_s;
    tally->stale_byte_s += stale_s * (double)bytes;
}

void key_add_stale_time(const struct node *node, entry_id id, int64_t until_ns, int64_t sign,
                        struct tally *tally)
{
    add_stale_time(node, key_stale_from_ns(node, id), until_ns, sign, key_bytes_used(node, id),
                   tally);
}

static ALWAYS_INLINE void charge(struct node *node, int64_t bytes)
{
    node->ledger.used_bytes += bytes;
    node->ledger.dataset_bytes += bytes;
}

/* Enters a key in the books (sign 1) or takes it out (-1), and returns its size. */
static ALWAYS_INLINE int64_t book(struct node *node, entry_id id, int64_t sign)
{
    const int64_t bytes = key_bytes_used(node, id);
    charge(node, sign * bytes);
    if (key_entry(node, id)->flags & ENTRY_EXPIRES) {
        const int64_t from_ns = key_stale_from_ns(node, id);
        calendar_book(&node->calendar, node->allocator, from_ns,
                      (struct amount){sign, sign * bytes});
        if (from_ns < node->now_ns)
            add_stale_time(node, from_ns, node->now_ns, -sign, bytes, key_tally(node, id));
    }
    return bytes;
}

void key_set_timer(struct node *node, entry_id id)
{
    if (node->settings.expiry != EXPIRY_TIMER)
        return;
    const int64_t due_ns = key_stale_from_ns(node, id);
    heap_put(&node->timers, node->allocator,
             (struct heap_node){.tiebreak = due_ns > 0 ? (uint64_t)due_ns : 0, .id = id});
    if (due_ns < node->horizon_ns)
        node->horizon_ns = due_ns;
}

static ALWAYS_INLINE void note_deadline(const struct node *node, const struct database *database,
                                        uint64_t key)
{
    if (RARELY(database->map))
        sweep_map_note(database->map, &node->keys, key);
}

static ALWAYS_INLINE void clear_deadline(struct node *node, struct database *database, entry_id id)
{
    struct entry *entry = key_entry(node, id);
    if (!(entry->flags & ENTRY_EXPIRES)) {
        table_step(&node->keys.space, &database->expires, entry->key);
        return;
    }
    table_remove(&node->keys.space, &database->expires, true, id);
    if (RARELY(node->keys.slots))
        slot_tables_remove(&node->keys, true, id);
    note_deadline(node, database, entry->key);
    entry->flags &= (uint8_t)~ENTRY_EXPIRES;
    node->keys.deadline_count--;
    if (node->settings.expiry == EXPIRY_TIMER)
        heap_remove(&node->timers, id);
}

static ALWAYS_INLINE void set_deadline(struct node *node, struct database *database, entry_id id,
                                       int64_t deadline_ms)
{
    struct entry *entry = key_entry(node, id);
    arena_deadline(&node->keys.space.arena, id)->unix_ms = deadline_ms;
    note_deadline(node, database, entry->key);
    table_step(&node->keys.space, &database->main, entry->key);
    if (entry->flags & ENTRY_EXPIRES) {
        table_step(&node->keys.space, &database->expires, entry->key);
    } else {
        table_insert(&node->keys.space, &database->expires, true, id);
        if (RARELY(node->keys.slots))
            slot_tables_insert(&node->keys, true, id);
        entry->flags |= ENTRY_EXPIRES;
        node->keys.deadline_count++;
    }
    if (RARELY(node->settings.expiry == EXPIRY_TIMER))
        key_set_timer(node, id);
}

void key_set_deadline(struct node *node, entry_id id, int64_t deadline_ms)
{
    struct database *database = &node->keys.databases[key_entry(node, id)->db];
    if (deadline_ms == NO_DEADLINE)
        clear_deadline(node, database, id);
    else
        set_deadline(node, database, id, deadline_ms);
}

ALWAYS_INLINE void key_start_usage(struct node *node, entry_id id)
{
    const struct policy *policy = node->policy;
    if (node->order.add)
        node->order.add(node, id);
    else
        key_entry(node, id)->usage =
            policy->score == SCORE_RARITY
                ? lfu_field(&node->usage, (uint32_t)node->settings.lfu_init)
                : node->usage.lru_clock;
}

static NEVER_INLINE void note_growth(struct node *node, uint8_t db)
{
    if (node->keys.slots)
        return;
    node->keys.growths[node->keys.growth_count++ % MOST_GROWTHS] =
        (struct growth){node->now_ns, node->keys.databases[db].main.arrays[1].size, db};
}

static NEVER_INLINE void book_new(struct node *node, struct database *database, entry_id id,
                                  int64_t deadline_ms)
{
    if (deadline_ms != NO_DEADLINE)
        set_deadline(node, database, id, deadline_ms);
    if (RARELY(node->keys.slots))
        slot_tables_insert(&node->keys, false, id);
    if (RARELY(node->ledger.heap))
        placement_add(&node->keys, id);
    book(node, id, 1);
}

ALWAYS_INLINE void key_enter(struct node *node, struct database *database, entry_id id,
                             int64_t deadline_ms)
{
    struct entry *entry = key_entry(node, id);
    if (RARELY(table_insert(&node->keys.space, &database->main, false, id)))
        note_growth(node, entry->db);
    node->keys.key_count++;
    database->tallies[entry->class_id].created++;
    if (deadline_ms != NO_DEADLINE ||
        RARELY(!footprint_is_plain(entry, node->keys.footprint.quick_names)))
        book_new(node, database, id, deadline_ms);
    else
        charge(node, footprint_of_plain(&node->keys.footprint, entry));
    node_note_peak(node);
    const bool will_expire = deadline_ms != NO_DEADLINE && node->history.expects_expiry;
    entry->flags |= will_expire ? ENTRY_NOTED_EXPIRED : 0;
    history_note(&node->history, entry->db, entry->key, will_expire ? MISS_EXPIRED : MISS_EVICTED);
    key_start_usage(node, id);
}

entry_id key_create(struct node *node, const struct key_image *image)
{
    struct arena *arena = &node->keys.space.arena;
    const entry_id id = arena_take(arena);
    arena->entries[id] = image->entry;
    arena->entries[id].flags = (uint8_t)((image->entry.flags & ENTRY_DETAILS) | ENTRY_STORED);
    arena->created_s[id] = image->created_s;
    if (entry_has_detail(&image->entry))
        *arena_detail(arena, id) = image->detail;
    struct value *value = entry_has_value(&image->entry) ? image->detail.value : NULL;
    if (value)
        value->booked_bytes = value->bytes;
    key_enter(node, node_database(node, image->entry.db), id, image->deadline_ms);
    if (value && value->type->settled)
        value->type->settled(node, id);
    return id;
}

static struct key_image image_of(const struct node *node, entry_id id)
{
    const struct arena *arena = &node->keys.space.arena;
    struct key_image image = {.entry = arena->entries[id],
                              .deadline_ms = key_deadline_ms(node, id),
                              .created_s = arena->created_s[id]};
    if (entry_has_detail(&image.entry))
        image.detail = arena->details[id];
    return image;
}

struct key_image key_image_of(struct node *node, entry_id id)
{
    struct key_image image = image_of(node, id);
    if (entry_has_value(&image.entry))
        image.detail.value = image.detail.value->type->copy(node, image.detail.value);
    return image;
}

/* Leaves an empty string in the value's place. */
static struct value *detach_value(struct node *node, entry_id id)
{
    struct value *value = key_value(node, id);
    if (value->type->leaving)
        value->type->leaving(node, id);
    key_entry(node, id)->kind = VALUE_STRING;
    key_entry(node, id)->value_bytes = 0;
    return value;
}

struct key_image key_take(struct node *node, entry_id id)
{
    const struct key_image image = image_of(node, id);
    if (entry_has_value(&image.entry)) {
        const int64_t before = key_begin_change(node, id);
        detach_value(node, id);
        key_end_change(node, id, before);
    }
    key_remove(node, id, DELETED);
    return image;
}

NEVER_INLINE int64_t key_begin_change(struct node *node, entry_id id)
{
    return book(node, id, -1);
}

static void end_change(struct node *node, entry_id id, int64_t bytes_before, bool is_modified)
{
    const int64_t bytes = book(node, id, 1);
    if (RARELY(node->ledger.heap))
        placement_update(&node->keys, id, is_modified);
    node_note_peak(node);
    if (node->policy->score == SCORE_UNMODIFIED && is_modified && !node->keys.space.forked)
        key_entry(node, id)->usage = node->usage.lru_clock;
    if (node->weighs_bytes)
        node->order.reweigh(node, id, bytes - bytes_before);
}

void key_end_change(struct node *node, entry_id id, int64_t bytes_before)
{
    end_change(node, id, bytes_before, true);
}

void key_settle(struct node *node, entry_id id, bool is_modified)
{
    struct value *value = key_value(node, id);
    if (!value->count && !value->type->may_be_empty) {
        key_delete(node, id, false);
        return;
    }
    if (is_modified || value->bytes != value->booked_bytes) {
        const int64_t before = key_begin_change(node, id);
        value->booked_bytes = value->bytes;
        end_change(node, id, before, is_modified);
    } else if (RARELY(node->ledger.heap)) {
        holdings_place(node->ledger.heap, value);
    }
    if (value->type->settled)
        value->type->settled(node, id);
}

void value_discard(struct node *node, struct value *value)
{
    holdings_free(node->ledger.heap, value, false);
    value->type->destroy(node->allocator, value);
}

void key_drop_value(struct node *node, entry_id id, bool in_background)
{
    struct entry *entry = key_entry(node, id);
    entry->flags &= (uint8_t) ~(ENTRY_DETAILS | ENTRY_HAD_DEADLINE);
    if (RARELY(node->ledger.heap))
        placement_retire_value(&node->keys, id);
    if (!entry_has_value(entry))
        return;
    struct value *value = detach_value(node, id);
    const uint64_t effort = value->type->free_effort(value);
    if (!in_background || effort <= LAZY_FREE_ABOVE) {
        const int64_t began_ns = node->now_ns;
        node->now_ns += (int64_t)effort * node->settings.free_cost_ns;
        node_stalled(node, STALL_OTHER, began_ns);
    } else {
        holdings_free(node->ledger.heap, value, true);
    }
    value_discard(node, value);
}

void key_send_del(struct node *node, entry_id id)
{
    const struct entry *entry = key_entry(node, id);
    if (node->replication.send)
        node->replication.send(node->replication.context,
                               &(struct request){.op = OP_DEL, .key = entry->key, .db = entry->db});
}

static bool is_eviction(enum departure why)
{
    return why == EVICTED_LIVE || why == EVICTED_STALE;
}

static ALWAYS_INLINE void record_departure(struct node *node, entry_id id, enum departure why)
{
    const struct entry *entry = key_entry(node, id);
    struct tally *tally = key_tally(node, id);
    tally->departed[why]++;
    if (is_eviction(why)) {
        struct stats *stats = &node->stats;
        histogram_add(&stats->evicted_age, node->now_s - node->keys.space.arena.created_s[id]);
        histogram_add(&stats->evicted_idle, node->now_s - entry->used_s);
    } else if (why != DELETED) {
        if (!tally->expiry_lag)
            tally->expiry_lag = allocate(node->allocator, 1, sizeof *tally->expiry_lag);
        const int64_t lag_ns =
            key_is_stale(node, id) ? node->now_ns - key_stale_from_ns(node, id) : 0;
        histogram_add(tally->expiry_lag, (float)lag_ns * 1e-9F);
    }
    const enum miss_cause cause = why == DELETED        ? MISS_DELETED
                                  : why == EVICTED_LIVE ? MISS_EVICTED
                                                        : MISS_EXPIRED;
    if (id < node->history.unnoted_below ||
        cause != (entry->flags & ENTRY_NOTED_EXPIRED ? MISS_EXPIRED : MISS_EVICTED))
        history_note(&node->history, entry->db, entry->key, cause);
    /* A replica that takes over inherits the history, but not the flags of these keys. */
    node->history.expects_expiry =
        cause == MISS_EXPIRED && !node->replication.send && !node->is_replica;
}

static bool frees_lazily(const struct settings *settings, enum departure why)
{
    return is_eviction(why) ? settings->lazy_free_eviction : settings->lazy_free_expiry;
}

static NEVER_INLINE void announce_departure(struct node *node, entry_id id, enum departure why)
{
    const struct entry *entry = key_entry(node, id);
    OBSERVE(node, .what = SEEN_DEPARTURE, .departure = why, .db = entry->db, .id = id,
            .key = entry->key);
    if (why != DELETED)
        key_send_del(node, id);
}

/* Takes a key out of the books, and frees its value and its deadline. */
static NEVER_INLINE void strip(struct node *node, struct database *database, entry_id id,
                               enum departure why)
{
    book(node, id, -1);
    if (RARELY(node->ledger.heap))
        placement_remove(&node->keys, id);
    if (entry_has_value(key_entry(node, id)))
        key_drop_value(node, id, frees_lazily(&node->settings, why));
    clear_deadline(node, database, id);
    if (RARELY(node->keys.slots))
        slot_tables_remove(&node->keys, false, id);
}

static ALWAYS_INLINE void depart(struct node *node, entry_id id, enum departure why)
{
    if (RARELY(node->observer.see) || RARELY(node->replication.send))
        announce_departure(node, id, why);
    const struct entry *entry = key_entry(node, id);
    struct database *database = &node->keys.databases[entry->db];
    record_departure(node, id, why);
    if (!is_eviction(why) && node->order.remove)
        node->order.remove(node, id);
    if (RARELY(!footprint_is_plain(entry, node->keys.footprint.quick_names)) ||
        RARELY(node->keys.space.rehashing))
        strip(node, database, id, why);
    else
        charge(node, -footprint_of_plain(&node->keys.footprint, entry));
    table_remove(&node->keys.space, &database->main, false, id);
    arena_give_back(&node->keys.space.arena, id);
    node->keys.key_count--;
}

NEVER_INLINE void key_remove(struct node *node, entry_id id, enum departure why)
{
    depart(node, id, why);
}

ALWAYS_INLINE void key_evict(struct node *node, entry_id id)
{
    if (RARELY(key_is_stale(node, id)))
        key_remove(node, id, EVICTED_STALE);
    else
        depart(node, id, EVICTED_LIVE);
}

void key_delete(struct node *node, entry_id id, bool in_background)
{
    if (RARELY(entry_has_value(key_entry(node, id)))) {
        const int64_t before = key_begin_change(node, id);
        key_drop_value(node, id, in_background);
        key_end_change(node, id, before);
    }
    key_remove(node, id, DELETED);
}

void keys_flush(struct node *node, uint8_t db, bool in_background)
{
    struct database *database = &node->keys.databases[db];
    struct id_list *doomed = &node->keys.sampling.picked;
    uint32_t cursor = 0;
    do {
        doomed->count = 0;
        sweep_like_scan(&node->keys.sampling, &node->keys.space, &database->main, &cursor);
        for (uint32_t i = 0; i < doomed->count; i++)
            key_delete(node, doomed->ids[i], in_background);
    } while (table_keys(&database->main));
    table_clear(&node->keys.space, &database->main);
    table_clear(&node->keys.space, &database->expires);
    database->cursor = (struct sweep_cursor){0};
    /* As flushdbCommand, which does not wait for the decay; nor, from 7.4, does lazyfree.c. */
    if (node->ledger.heap && server_is_since(node->server, SINCE(704)))
        jemalloc_purge(node->ledger.heap);
    else if (node->ledger.heap && !in_background)
        extents_purge_all(&node->ledger.heap->extents);
}

static void renumber(struct node *node, uint8_t db)
{
    struct id_list *met = &node->keys.sampling.picked;
    uint32_t cursor = 0;
    do {
        met->count = 0;
        sweep_like_scan(&node->keys.sampling, &node->keys.space, &node->keys.databases[db].main,
                        &cursor);
        for (uint32_t i = 0; i < met->count; i++) {
            struct entry *entry = key_entry(node, met->ids[i]);
            const int64_t before = key_begin_change(node, met->ids[i]);
            history_note(&node->history, entry->db, entry->key, MISS_DELETED);
            key_tally(node, met->ids[i])->departed[DELETED]++;
            entry->db = db;
            entry->flags &= (uint8_t)~ENTRY_NOTED_EXPIRED;
            key_tally(node, met->ids[i])->created++;
            end_change(node, met->ids[i], before, false);
            if (entry_has_value(entry))
                key_settle(node, met->ids[i], false);
        }
    } while (cursor);
}

void keys_swap_databases(struct node *node, uint8_t first, uint8_t second)
{
    struct database *a = node_database(node, first), *b = node_database(node, second);
    const struct database was_a = *a;
    a->cursor = b->cursor;
    a->map = b->map;
    b->cursor = was_a.cursor;
    b->map = was_a.map;
    table_swap(&a->main, &b->main);
    table_swap(&a->expires, &b->expires);
    renumber(node, first);
    renumber(node, second);
}

const char *key_type(const struct node *node, entry_id id)
{
    return entry_has_value(key_entry(node, id)) ? key_value(node, id)->type->name : "string";
}

const char *key_encoding(const struct node *node, entry_id id)
{
    return footprint_encoding(&node->keys.footprint, &node->keys.space.arena, id);
}

size_t keys_count_encodings(const struct node *node, struct encoding_count counts[MOST_ENCODINGS])
{
    size_t count = 0;
    for (entry_id id = 0; (id = arena_next(&node->keys.space.arena, id));) {
        if (key_is_stale(node, id))
            continue;
        const char *type = key_type(node, id), *encoding = key_encoding(node, id);
        size_t at = 0;
        while (at < count &&
               (strcmp(counts[at].encoding, encoding) != 0 || strcmp(counts[at].type, type) != 0))
            at++;
        if (at == count)
            counts[count++] = (struct encoding_count){type, encoding, 0};
        counts[at].keys++;
    }
    return count;
}
