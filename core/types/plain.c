#include "core/types/plain.h"

#include "core/eviction/eviction.h"

#include <math.h>

#define MAX_TTL_MS (MAX_TIME_NS / NS_PER_MS)

static bool has(const struct target *target, enum request_flag flag)
{
    return target->request->flags & flag;
}

static int64_t start_unix_ms(const struct node *node)
{
    return node->settings.start_unix_ns / NS_PER_MS;
}

static int64_t clamp_ms(int64_t ms, int64_t least, int64_t most)
{
    return ms < least ? least : ms > most ? most : ms;
}

NEVER_INLINE int64_t plain_deadline_ms(const struct node *node, const struct request *request)
{
    const bool restarts = request->op == OP_SET && node->server->replicates_relative_ttl;
    const int64_t now_ms = node_unix_ms(node) - (restarts ? 0 : node->replication_lag_ms);
    int64_t ttl_ms = clamp_ms(request->ttl_ms, -MAX_TTL_MS, MAX_TTL_MS);
    if (request->flags & REQUEST_TTL_AT)
        ttl_ms += start_unix_ms(node) - now_ms;
    if (node->settings.ttl_scale != 1 && ttl_ms > 0 && !(node->obeying_master && !node->in_call))
        ttl_ms = (int64_t)fmin(ceil((double)ttl_ms * node->settings.ttl_scale), 0x1p60);
    /* The run ends by MAX_TIME_NS, so a later deadline need not be told from that one. */
    return clamp_ms(now_ms + ttl_ms, 0, start_unix_ms(node) + MAX_TTL_MS + 1);
}

static ALWAYS_INLINE int64_t requested_deadline_ms(const struct target *target)
{
    const struct node *node = target->node;
    const struct request *request = target->request;
    if (!has(target, REQUEST_TTL))
        return NO_DEADLINE;
    const bool is_usual = (uint64_t)request->ttl_ms < MAX_TTL_MS / 2 &&
                          node->now_ns < MAX_TIME_NS / 2 && !has(target, REQUEST_TTL_AT) &&
                          !node->replication_lag_ms && node->settings.ttl_scale == 1;
    return RARELY(!is_usual) ? plain_deadline_ms(node, request)
                             : node_unix_ms(node) + request->ttl_ms;
}

/* Sends a write that took effect to the replica, without its conditions. */
static void replicate(const struct target *target, enum operation op, int64_t deadline_ms)
{
    const struct node *node = target->node;
    if (!node->replication.send || node->in_call)
        return;
    struct request sent = *target->request;
    sent.op = (uint8_t)op;
    sent.flags &= REQUEST_KEEP_TTL;
    if (deadline_ms != NO_DEADLINE) {
        const bool relative = op == OP_SET && node->server->replicates_relative_ttl;
        sent.flags |= relative ? REQUEST_TTL : REQUEST_TTL | REQUEST_TTL_AT;
        sent.ttl_ms = deadline_ms - (relative ? node_unix_ms(node) : start_unix_ms(node));
    }
    node->replication.send(node->replication.context, &sent);
}

static void replicate_as_is(const struct target *target)
{
    replicate(target, target->request->op, NO_DEADLINE);
}

NEVER_INLINE void plain_refuse(struct node *node, const struct request *request)
{
    node_database(node, request->db)->tallies[request->class_id].rejected++;
    if (node->stats.first_refusal_ns < 0)
        node->stats.first_refusal_ns = node->now_ns;
    if (request_names_key(request) && !key_find(node, request->db, request->key))
        history_note(&node->history, request->db, request->key, MISS_REFUSED);
}

entry_id plain_lookup_to_write(const struct target *target)
{
    const entry_id id = lookup(target->node, target->database, target->request->key);
    if (id && !has(target, REQUEST_NO_TOUCH))
        key_touch(target->node, id);
    return id;
}

/* A shared integer has no LRU or LFU data of its own, so policies that need some turn it off. */
uint8_t plain_stored_kind(const struct node *node, uint8_t kind)
{
    if (kind != VALUE_SMALL_INTEGER)
        return kind;
    const struct policy *policy = node->policy;
    const bool tracks_use =
        policy->order || (policy->score != SCORE_NONE && policy->score != SCORE_DEADLINE);
    return node->ledger.limit_bytes && tracks_use ? VALUE_INTEGER : kind;
}

ALWAYS_INLINE bool plain_admit(const struct target *target)
{
    struct node *node = target->node;
    if (node->order.expect)
        node->order.expect(node, history_record(target->request->db, target->request->key));
    const int64_t most = node->settings.max_keys;
    if (!most || node->keys.key_count < most || node->is_replica || eviction_free_slot(node))
        return true;
    plain_refuse(node, target->request);
    return false;
}

/* Stores the request's key and value as a new key. 0 if it is refused. */
static ALWAYS_INLINE entry_id create(const struct target *target, int64_t deadline_ms)
{
    struct node *node = target->node;
    const struct request *request = target->request;
    if (!plain_admit(target))
        return 0;
    struct arena *arena = &node->keys.space.arena;
    const uint8_t kind = plain_stored_kind(node, request->kind);
    const entry_id id = arena_take(arena);
    struct entry *entry = &arena->entries[id];
    arena->created_s[id] = entry->used_s = node->now_s;
    entry->key = request->key;
    entry->value_bytes = request->value_bytes;
    entry->key_bytes = request->key_bytes;
    entry->db = request->db;
    entry->class_id = request->class_id;
    entry->kind = kind;
    entry->flags = ENTRY_STORED;
    key_enter(node, target->database, id, deadline_ms);
    return id;
}

/* Where neither value lies inside its object, the old object is reused, with any room for a
 * deadline. Otherwise there is a new one, to which only Valkey first gives the old deadline. */
void plain_drop_value(struct node *node, entry_id id, bool next_is_embedded)
{
    struct entry *entry = key_entry(node, id);
    bool keeps_room = false;
    if (node->server->layout != LAYOUT_SEPARATE &&
        entry->flags & (ENTRY_EXPIRES | ENTRY_HAD_DEADLINE))
        keeps_room = (node->server->is_valkey && entry->flags & ENTRY_EXPIRES) ||
                     (!next_is_embedded && strcmp(key_encoding(node, id), "embstr") != 0);
    key_drop_value(node, id, node->settings.lazy_free_replaced);
    entry->flags |= keeps_room ? ENTRY_HAD_DEADLINE : 0;
}

static void overwrite(const struct target *target, entry_id id, int64_t deadline_ms)
{
    struct node *node = target->node;
    struct entry *entry = key_entry(node, id);
    const int64_t before = key_begin_change(node, id);
    const bool is_short =
        target->request->kind == VALUE_STRING && target->request->value_bytes <= MOST_EMBEDDED;
    plain_drop_value(node, id, is_short);
    entry->kind = plain_stored_kind(node, target->request->kind);
    entry->value_bytes = target->request->value_bytes;
    /* The new value is a new object, with a new stamp. Only an LFU counter is carried over. */
    if (!node->policy->order && node->policy->score != SCORE_RARITY)
        entry->usage = node->usage.lru_clock;
    table_step(&node->keys.space, &target->database->main, entry->key);
    if (!has(target, REQUEST_KEEP_TTL))
        key_set_deadline(node, id, deadline_ms);
    key_end_change(node, id, before);
}

void plain_delete(struct node *node, entry_id id, bool in_background)
{
    if (!id)
        return;
    if (!node->in_call)
        key_send_del(node, id);
    key_delete(node, id, in_background);
}

static bool is_past(const struct node *node, int64_t deadline_ms)
{
    return deadline_ms <= node_unix_ms(node) && !node->is_replica;
}

ALWAYS_INLINE entry_id plain_store(const struct target *target, entry_id id)
{
    struct node *node = target->node;
    const int64_t deadline_ms = requested_deadline_ms(target);
    if (node->server->past_set != PAST_SET_STORES && is_past(node, deadline_ms)) {
        if (!id && node->server->past_set == PAST_SET_EXPIRES_NEW)
            id = create(target, NO_DEADLINE);
        if (id)
            key_remove(node, id, EXPIRED_LAZY);
        return 0;
    }
    if (RARELY(node->keys.space.rehashing))
        table_step(&node->keys.space, &target->database->main, target->request->key);
    if (id)
        overwrite(target, id, deadline_ms);
    else if (!(id = create(target, deadline_ms)))
        return 0;
    if (RARELY(node->replication.send))
        replicate(target, OP_SET, deadline_ms);
    return id;
}

/* Before 7.0, SET refuses GET with NX, and tries XX before it reads. */
static NEVER_INLINE bool set_ends_unread(const struct target *target)
{
    return !server_is_since(target->node->server, SINCE(700)) &&
           (has(target, REQUEST_IF_ABSENT) ||
            (has(target, REQUEST_IF_PRESENT) &&
             !lookup(target->node, target->database, target->request->key)));
}

static entry_id run_set(const struct target *target)
{
    struct node *node = target->node;
    if (has(target, REQUEST_READS_OLD)) {
        if (set_ends_unread(target))
            return 0;
        const entry_id old = lookup_to_read(node, target->database, target->request);
        if (old && entry_is_collection(key_entry(node, old)))
            return 0;
    }
    const entry_id id = plain_lookup_to_write(target);
    if (has(target, id ? REQUEST_IF_ABSENT : REQUEST_IF_PRESENT))
        return 0;
    if (has(target, REQUEST_IF_PRESENT) && node->server->set_xx_touches_twice)
        key_touch(node, id);
    return plain_store(target, id);
}

static NEVER_INLINE void store_missing(struct node *node, struct database *database,
                                       const struct request *request)
{
    if (RARELY(node->keys.space.rehashing))
        lookup_rehash_steps(node, database, request->key);
    plain_store(&(struct target){node, database, request}, 0);
}

ALWAYS_INLINE void plain_refill(struct node *node, struct database *database,
                                const struct request *request)
{
    const struct target target = {node, database, request};
    if (RARELY(!make_room(node, request, true)))
        plain_refuse(node, request);
    else if (RARELY(has(&target, REQUEST_TTL)) || RARELY(node->keys.space.rehashing) ||
             RARELY(node->replication.send))
        store_missing(node, database, request);
    else
        create(&target, NO_DEADLINE);
}

static void run_peek(const struct target *target)
{
    struct node *node = target->node;
    const struct order *order = node->policy->order;
    const entry_id id = lookup(node, target->database, target->request->key);
    count_read(node, target->database, target->request, id);
    if (id && (order ? order->needs_future
                     : node->server->exists_touches && !has(target, REQUEST_NO_TOUCH)))
        key_touch(node, id);
}

static void change_deadline(const struct target *target, entry_id id, int64_t deadline_ms)
{
    struct node *node = target->node;
    if (!id || (deadline_ms == NO_DEADLINE && key_deadline_ms(node, id) == NO_DEADLINE))
        return;
    if (!is_past(node, deadline_ms)) {
        const int64_t before = key_begin_change(node, id);
        key_set_deadline(node, id, deadline_ms);
        key_entry(node, id)->flags |= deadline_ms == NO_DEADLINE ? ENTRY_HAD_DEADLINE : 0;
        key_end_change(node, id, before);
        replicate(target, deadline_ms == NO_DEADLINE ? OP_PERSIST : OP_EXPIRE, deadline_ms);
    } else if (node->server->past_expire_counts) {
        key_remove(node, id, EXPIRED_LAZY);
    } else {
        plain_delete(node, id, node->settings.lazy_free_expiry);
    }
}

/* A read that goes on only if the key holds a string. */
static entry_id read_string(const struct target *target)
{
    const entry_id id = lookup_to_read(target->node, target->database, target->request);
    return entry_is_collection(key_entry(target->node, id)) ? 0 : id;
}

static void run_getex(const struct target *target)
{
    change_deadline(target, read_string(target), requested_deadline_ms(target));
}

static void run_getdel(const struct target *target)
{
    plain_delete(target->node, read_string(target), false);
}

static void run_del(const struct target *target)
{
    plain_delete(target->node, lookup(target->node, target->database, target->request->key),
                 target->node->settings.lazy_free_del || has(target, REQUEST_ASYNC));
}

static void run_expire(const struct target *target)
{
    const entry_id id = plain_lookup_to_write(target);
    const int64_t old_ms = key_deadline_ms(target->node, id);
    const int64_t new_ms = requested_deadline_ms(target);
    if (!has(target, old_ms == NO_DEADLINE ? REQUEST_IF_PRESENT : REQUEST_IF_ABSENT) &&
        !(has(target, REQUEST_IF_LATER) && new_ms <= old_ms) &&
        !(has(target, REQUEST_IF_SOONER) && new_ms >= old_ms))
        change_deadline(target, id, new_ms);
}

static void run_persist(const struct target *target)
{
    change_deadline(target, plain_lookup_to_write(target), NO_DEADLINE);
}

/* A plain request does not say by how much, so a counter keeps the size that it was created with.
 */
static void run_incr(const struct target *target)
{
    const entry_id id = plain_lookup_to_write(target);
    if (id ? entry_is_collection(key_entry(target->node, id))
           : has(target, REQUEST_IF_PRESENT) || !create(target, NO_DEADLINE))
        return;
    if (id)
        key_end_change(target->node, id, key_begin_change(target->node, id));
    replicate_as_is(target);
}

static void grow_buffer(struct node *node, entry_id id, int64_t length, bool is_trimmed)
{
    struct arena *arena = &node->keys.space.arena;
    struct entry *entry = key_entry(node, id);
    const int64_t before = key_begin_change(node, id);
    if (entry_has_value(entry)) {
        const uint32_t bytes = (uint32_t)key_value(node, id)->bytes;
        key_drop_value(node, id, false);
        entry->value_bytes = bytes;
    }
    length = most_of(length, entry->value_bytes);
    struct string_buffer *buffer = &arena_detail(arena, id)->buffer;
    if (!(entry->flags & ENTRY_APPENDED))
        *buffer = (is_trimmed ? string_buffer_trimmed : string_buffer_new)(&node->keys.footprint,
                                                                           entry->value_bytes);
    *buffer = string_buffer_grown(&node->keys.footprint, *buffer, length);
    entry->value_bytes = (uint32_t)length;
    entry->kind = VALUE_STRING;
    entry->flags = (uint8_t)((entry->flags & ~ENTRY_DETAILS) | ENTRY_APPENDED);
    key_end_change(node, id, before);
}

void plain_make_raw(struct node *node, entry_id id)
{
    grow_buffer(node, id, 0, false);
}

void plain_lengthen(const struct target *target, entry_id id, int64_t length)
{
    struct node *node = target->node;
    if (id) {
        grow_buffer(node, id, length, !server_is_since(node->server, SINCE(702)));
        return;
    }
    struct request sized = *target->request;
    sized.kind = VALUE_STRING;
    sized.value_bytes = (uint32_t)length;
    if ((id = create(&(struct target){node, target->database, &sized}, NO_DEADLINE)))
        plain_make_raw(node, id);
}

static void run_lengthen(const struct target *target)
{
    const entry_id id = plain_lookup_to_write(target);
    const struct entry *entry = key_entry(target->node, id);
    const bool appends = target->request->op == OP_APPEND;
    const int64_t length =
        (int64_t)target->request->value_bytes + (appends && id ? entry->value_bytes : 0);
    if ((id ? entry_is_collection(entry) : has(target, REQUEST_IF_PRESENT)) ||
        length > MAX_VALUE_BYTES)
        return;
    if (id || !appends)
        plain_lengthen(target, id, length);
    else if (!create(target, NO_DEADLINE))
        return;
    replicate_as_is(target);
}

static void run_flush(const struct target *target)
{
    struct node *node = target->node;
    const int64_t began_ns = node->now_ns, keys_before = node->keys.key_count;
    const bool in_background = node->settings.lazy_free_flush || has(target, REQUEST_ASYNC);
    for (uint32_t i = 0; i < node->keys.open_count; i++)
        if (target->request->op == OP_FLUSHALL || node->keys.open[i] == target->request->db)
            keys_flush(node, node->keys.open[i], in_background);
    if (!in_background)
        node->now_ns += (keys_before - node->keys.key_count) * node->settings.free_cost_ns;
    node_stalled(node, STALL_OTHER, began_ns);
    replicate_as_is(target);
}

static void run_get(const struct target *target)
{
    const entry_id id = lookup(target->node, target->database, target->request->key);
    count_read(target->node, target->database, target->request, id);
    if (id && !has(target, REQUEST_NO_TOUCH))
        key_touch(target->node, id);
}

bool plain_denies_oom(enum operation op)
{
    return op >= OP_SET && op <= OP_SETRANGE;
}

entry_id plain_run(const struct target *target)
{
    static void (*const handlers[OP_COUNT])(const struct target *target) = {
        [OP_GET] = run_get,           [OP_PEEK] = run_peek,     [OP_GETEX] = run_getex,
        [OP_GETDEL] = run_getdel,     [OP_INCR] = run_incr,     [OP_APPEND] = run_lengthen,
        [OP_SETRANGE] = run_lengthen, [OP_DEL] = run_del,       [OP_EXPIRE] = run_expire,
        [OP_PERSIST] = run_persist,   [OP_FLUSHDB] = run_flush, [OP_FLUSHALL] = run_flush};
    if (target->request->op == OP_SET)
        return run_set(target);
    if (handlers[target->request->op])
        handlers[target->request->op](target);
    return 0;
}
