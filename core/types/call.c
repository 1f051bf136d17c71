#include "core/types/call.h"

#include "core/types/blocked.h"
#include "core/types/plain.h"

#include <math.h>

/* Marks an id in node.opened as one that the command may have changed. */
#define OPENED_TO_CHANGE (UINT32_C(1) << 31)

static uint32_t next_stream_key(const struct arg *args, uint32_t count, uint32_t at)
{
    uint32_t first = 1;
    while (first < count && !arg_is(&args[first], "STREAMS"))
        first += arg_is(&args[first], "GROUP") ? 3 : 1;
    const uint32_t next = at ? at + 1 : first + 1;
    return first < count && next <= first + (count - first - 1) / 2 ? next : 0;
}

uint32_t next_of_many_key_places(const struct redis_command *command, const struct arg *args,
                                 uint32_t count, uint32_t at)
{
    const struct key_places *keys = &command->keys;
    if (keys->after_streams)
        return next_stream_key(args, count, at);
    int64_t next = at ? (int64_t)at + keys->step : keys->first, counted;
    if (keys->first && next < count &&
        next <= (keys->last < 0 ? (int64_t)count + keys->last : keys->last))
        return (uint32_t)next;
    if (!keys->count_at || !arg_integer(&args[keys->count_at], &counted) || counted >= count)
        return 0;
    next = most_of(next, keys->count_at + 1);
    return next <= keys->count_at + counted * keys->step && next < count ? (uint32_t)next : 0;
}

/* Makes `call->key` the key of an argument. The requests that named it know its class. */
static void select_key(struct call *call, uint32_t at)
{
    struct node *node = call->node;
    const struct arg *arg = &call->args[at];
    /* A blank key stands for the request's own, so that one argv can serve for any key. */
    const bool is_blank = arg->is_key && !arg->length && !arg->digest;
    const uint64_t key = is_blank ? call->sent->key : arg_key(arg);
    const uint16_t key_bytes = is_blank ? call->sent->key_bytes : (uint16_t)arg->length;
    const struct request *named = call->sent;
    for (uint32_t tried = 0; named->key != key && tried < node->named_count; tried++)
        named = &node->named_keys[call->key_hint++ % node->named_count];
    named = named->key == key ? named : call->sent;
    call->key = (struct request){.time_ns = named->time_ns,
                                 .key = key,
                                 .key_bytes = key_bytes,
                                 .next_use = named->next_use,
                                 .flags = call->sent->flags & REQUEST_NO_TOUCH,
                                 .db = call->key.db,
                                 .class_id = named->class_id};
}

static bool is_another_awaited_key(const struct wait *wait, uint32_t at)
{
    return at != wait->at && at - wait->waiter->first_key_at < wait->waiter->key_count;
}

entry_id call_lookup(struct call *call, uint32_t at, enum lookup_effect effect)
{
    struct node *node = call->node;
    /* Before 7.2 a woken command is not run afresh, but served from the one key, uncounted. */
    if (RARELY(call->woken) && !node_is_since(node, SINCE(702))) {
        if (is_another_awaited_key(call->woken, at))
            return 0;
        effect &= ~(unsigned)LOOK_COUNTS;
    }
    select_key(call, at);
    struct database *database = node_database(node, call->key.db);
    const entry_id id = lookup(node, database, call->key.key);
    if (effect & LOOK_COUNTS)
        count_read(node, database, &call->key, id);
    if (id && effect & LOOK_TOUCHES && !(call->key.flags & REQUEST_NO_TOUCH))
        key_touch(node, id);
    if (entry_has_value(key_entry(node, id)))
        id_list_add(&node->opened, node->allocator,
                    id | (effect & LOOK_TO_CHANGE ? OPENED_TO_CHANGE : 0));
    return id;
}

struct value *call_value(struct call *call, uint32_t at, enum value_kind kind,
                         enum lookup_effect effect)
{
    const entry_id id = call_lookup(call, at, effect);
    if (id && key_entry(call->node, id)->kind == kind)
        return key_value(call->node, id);
    call->wrong_type |= id != 0;
    return NULL;
}

void call_read_keys(struct call *call)
{
    for (uint32_t at = 0;
         !call->wrong_type && (at = next_key_place(call->command, call->args, call->count, at));)
        call_read(call, at);
}

void call_add(struct call *call, uint32_t at, struct value *value)
{
    call->added = value;
    call->added_at = at;
}

void call_store(struct call *call, uint32_t at, struct value *value)
{
    call_add(call, at, value);
    call->replaces = true;
}

bool call_database(const struct call *call, uint32_t at, uint8_t *db)
{
    int64_t number;
    if (at >= call->count || !arg_integer(&call->args[at], &number) || number < 0 ||
        number >= least_of(MAX_DATABASES, call->node->settings.databases))
        return false;
    *db = (uint8_t)number;
    return true;
}

int64_t call_deadline_ms(const struct call *call, int64_t ms, bool is_absolute)
{
    struct request timed = {.flags = is_absolute ? REQUEST_TTL_AT : 0};
    request_set_ttl(&timed, ms, call->argv->origin_unix_ms);
    return plain_deadline_ms(call->node, &timed);
}

static void replace_value(struct node *node, entry_id id, struct value *value)
{
    const int64_t before = key_begin_change(node, id);
    plain_drop_value(node, id, false);
    key_entry(node, id)->kind = (uint8_t)value->type->kind;
    arena_detail(&node->keys.space.arena, id)->value = value;
    value->booked_bytes = value->bytes;
    key_set_deadline(node, id, NO_DEADLINE);
    key_end_change(node, id, before);
    key_settle(node, id, false);
}

static void store_added(struct call *call)
{
    struct node *node = call->node;
    struct value *value = call->added;
    const bool is_kept = value && (value->count || value->type->may_be_empty);
    select_key(call, call->added_at);
    const struct target target = target_of(node, &call->key);
    /* To delete the key, the server does not ask whether it has expired. */
    const entry_id id = !call->replaces ? 0
                        : is_kept       ? plain_lookup_to_write(&target)
                                        : key_find(node, call->key.db, call->key.key);
    if (is_kept && id) {
        replace_value(node, id, value);
    } else if (is_kept && plain_admit(&target)) {
        key_create(node, &(struct key_image){.entry = {.key = call->key.key,
                                                       .used_s = node->now_s,
                                                       .key_bytes = call->key.key_bytes,
                                                       .db = call->key.db,
                                                       .class_id = call->key.class_id,
                                                       .kind = (uint8_t)value->type->kind},
                                             .detail.value = value,
                                             .deadline_ms = NO_DEADLINE,
                                             .created_s = node->now_s});
    } else {
        plain_delete(node, id, node->settings.lazy_free_replaced);
        if (value)
            value->type->destroy(node->allocator, value);
    }
}

static void finish(struct call *call)
{
    struct node *node = call->node;
    for (uint32_t i = 0; i < node->opened.count; i++) {
        const entry_id id = node->opened.ids[i] & ~OPENED_TO_CHANGE;
        const struct entry *entry = key_entry(node, id);
        if (entry->flags && entry_has_value(entry))
            key_settle(node, id, node->opened.ids[i] & OPENED_TO_CHANGE && !call->wrong_type);
    }
    node->opened.count = 0;
    if (call->added_at)
        store_added(call);
}

/* In a transaction or script, and so with more to come before any other client is served. */
static bool is_within_block(const struct request *request)
{
    return request->flags & (REQUEST_QUEUED | REQUEST_CONTINUES);
}

void call_forget_wait(const struct call *call)
{
    if (!call->woken)
        blocked_forget(call->node, call->argv->client);
}

bool call_timeout(const struct call *call, uint32_t at, int64_t *timeout_ms)
{
    double seconds;
    call_forget_wait(call);
    if (!arg_real(&call->args[at], &seconds) || seconds <= -1e-3 || seconds * 1e3 >= 0x1p63)
        return false;
    *timeout_ms = (int64_t)ceil(seconds * 1e3);
    return true;
}

void call_block(struct call *call, uint32_t first, uint32_t end, int64_t timeout_ms)
{
    call->is_blocked = true;
    if (!call->woken && !call->node->obeying_master && !is_within_block(call->sent))
        call->waiter = blocked_add(call->node, call->sent, first, end - first, timeout_ms);
}

/* A key arrives as a new value, or as the last key of RENAME, COPY or MOVE, or by SWAPDB. */
static void signal_arrivals(const struct call *call)
{
    const struct redis_command *command = call->command;
    const bool may_bring_keys =
        command->run && command->traits & WRITES && command->kind == VALUE_STRING;
    if (may_bring_keys && call->sent->op == OP_KEYLESS)
        blocked_signal_all(call->node);
    else if (may_bring_keys || call->added_at)
        blocked_signal(call->node, call->key.db, call->key.key);
}

/* False if it found nothing, and waits if it may. */
static ALWAYS_INLINE bool execute(struct node *node, const struct request *request,
                                  const struct wait *woken)
{
    const struct argv *argv = request->argv;
    const struct redis_command *command = argv->command;
    struct call call = {.node = node,
                        .command = command,
                        .argv = argv,
                        .args = argv->args,
                        .count = argv->count,
                        .sent = request,
                        .key = *request,
                        .woken = woken};
    call.key.flags &= REQUEST_NO_TOUCH;
    node->request = &call.key;
    node->in_call = true;
    node->replication_lag_ms =
        node->obeying_master ? node_unix_ms(node) - argv->written_unix_ms : 0;
    if (command->run) {
        command->run(&call);
    } else if (command->plain(command, call.args, call.count, argv->origin_unix_ms, &call.key)) {
        const struct target target = target_of(node, &call.key);
        plain_run(&target);
    }
    finish(&call);
    if (RARELY(blocked_clients(node)))
        signal_arrivals(&call);
    node->in_call = false;
    node->replication_lag_ms = 0;
    node->request = request;
    /* A read that waits may still have made its consumer. */
    if (RARELY(node->replication.send) && command->traits & WRITES &&
        (!call.is_blocked || command->traits & READS))
        node->replication.send(node->replication.context, request);
    return !call.is_blocked;
}

/* From 7.0, a group's reader is also woken when its stream has gone, to be told so. */
static bool retry(struct node *node, const struct wait *wait)
{
    struct request *request = &wait->waiter->request;
    const struct redis_command *command = request->argv->command;
    const entry_id id = key_find(node, request->db, arg_key(&request->argv->args[wait->at]));
    const bool reads_group = command->kind == VALUE_STREAM && command->traits & WRITES;
    if (!(id && key_entry(node, id)->kind == command->kind) &&
        !(reads_group && node_is_since(node, SINCE(700))))
        return false;
    request->time_ns = node->now_ns;
    const bool is_served = execute(node, request, wait);
    if (!is_served && node_is_since(node, SINCE(702)))
        blocked_requeue(wait->waiter);
    return is_served;
}

void call_serve_blocked(struct node *node)
{
    if (!RARELY(blocked_has_ready_keys(node)))
        return;
    const struct request *request = node->request;
    blocked_serve(node, retry);
    node->request = request;
}

void call_run(struct node *node, const struct request *request)
{
    if (RARELY(blocked_clients(node)) && !(request->flags & REQUEST_CONTINUES))
        call_serve_blocked(node);
    execute(node, request, NULL);
    if (!RARELY(blocked_has_ready_keys(node)))
        return;
    if (is_within_block(request))
        node->horizon_ns = 0; /* the event loop's next turn comes when the block is over */
    else
        call_serve_blocked(node);
}
