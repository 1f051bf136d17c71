/* Commands for a key of any type: its deadline, its name and its database. */
#include "core/types/call.h"
#include "core/types/plain.h"

enum { IN_SECONDS = 1 << 16 }; /* in a variant, beside a request's flags */

bool plain_of_variant(const struct redis_command *command, const struct arg *args, uint32_t count,
                      int64_t origin_unix_ms, struct request *request)
{
    (void)args, (void)count, (void)origin_unix_ms;
    request->op = (uint8_t)command->variant;
    request->flags |= (uint16_t)(command->variant >> 8);
    request->ttl_ms = request->value_bytes = 0;
    return true;
}

/* As parseExtendedExpireArgumentsOrReply. */
static bool parse_conditions(const struct arg *arg, const struct arg *end, uint16_t *flags)
{
    const uint16_t ordered = REQUEST_IF_LATER | REQUEST_IF_SOONER;
    for (*flags = 0; arg < end; arg++) {
        const uint16_t flag = arg_is(arg, "NX")   ? REQUEST_IF_ABSENT
                              : arg_is(arg, "XX") ? REQUEST_IF_PRESENT
                              : arg_is(arg, "GT") ? REQUEST_IF_LATER
                              : arg_is(arg, "LT") ? REQUEST_IF_SOONER
                                                  : 0;
        if (!flag)
            return false;
        *flags |= flag;
    }
    return (*flags & ordered) != ordered &&
           (*flags == REQUEST_IF_ABSENT || !(*flags & REQUEST_IF_ABSENT));
}

static bool plain_expire(const struct redis_command *command, const struct arg *args,
                         uint32_t count, int64_t origin_unix_ms, struct request *request)
{
    uint16_t conditions;
    int64_t ms;
    if (!parse_conditions(args + 3, args + count, &conditions) || !arg_integer(&args[2], &ms) ||
        __builtin_mul_overflow(ms, command->variant & IN_SECONDS ? 1000 : 1, &ms) ||
        (!(command->variant & REQUEST_TTL_AT) && ms > INT64_MAX - origin_unix_ms))
        return false;
    request->op = OP_EXPIRE;
    request->value_bytes = 0;
    request->flags |= conditions | (uint16_t)command->variant;
    request_set_ttl(request, ms, origin_unix_ms);
    return true;
}

/* Stores a key's value under the name and in the database of `call->key`. */
static void transfer(struct call *call, entry_id source, entry_id replaced, bool copies)
{
    struct node *node = call->node;
    const struct target target = target_of(node, &call->key);
    plain_delete(node, replaced, node->settings.lazy_free_replaced);
    struct key_image image = copies ? key_image_of(node, source) : key_take(node, source);
    image.entry.db = call->key.db;
    image.entry.key = call->key.key;
    image.entry.key_bytes = call->key.key_bytes;
    image.entry.class_id = call->key.class_id;
    if (copies && image.entry.flags & ENTRY_APPENDED)
        image.detail.buffer = string_buffer_new(&node->keys.footprint, image.entry.value_bytes);
    if (copies && image.entry.kind == VALUE_SMALL_INTEGER)
        image.entry.kind = VALUE_INTEGER;
    if (plain_admit(&target)) {
        const entry_id id = key_create(node, &image);
        if (!copies && !node->policy->order)
            key_entry(node, id)->usage = image.entry.usage;
        if (copies && !node_is_since(node, SINCE(702)) && !entry_has_value(&image.entry) &&
            image.entry.value_bytes > MOST_EMBEDDED)
            plain_make_raw(node, id);
    } else if (entry_has_value(&image.entry)) {
        image.detail.value->type->destroy(node->allocator, image.detail.value);
    }
}

static void rename_key(struct call *call)
{
    const entry_id source = call_lookup(call, 1, LOOK_TO_WRITE);
    if (!source || args_equal(&call->args[1], &call->args[2]))
        return;
    const entry_id target = call_lookup(call, 2, LOOK_TO_WRITE);
    if (!target || call->command->variant != REQUEST_IF_ABSENT)
        transfer(call, source, target, false);
}

static void move(struct call *call)
{
    uint8_t db;
    if (!call_database(call, 2, &db) || db == call->key.db)
        return;
    const entry_id source = call_lookup(call, 1, LOOK_TO_WRITE);
    call->key.db = db;
    if (source && !call_lookup(call, 1, LOOK_TO_WRITE))
        transfer(call, source, 0, false);
}

static void copy(struct call *call)
{
    uint8_t db = call->key.db;
    bool replaces = false;
    for (uint32_t at = 3; at < call->count; at++)
        if (arg_is(&call->args[at], "REPLACE"))
            replaces = true;
        else if (!arg_is(&call->args[at], "DB") || !call_database(call, ++at, &db))
            return;
    if (db == call->key.db && args_equal(&call->args[1], &call->args[2]))
        return;
    const entry_id source = call_lookup(call, 1, call_source_effect(call));
    call->key.db = db;
    const entry_id target = source ? call_lookup(call, 2, LOOK_TO_WRITE) : 0;
    if (source && (!target || replaces))
        transfer(call, source, target, true);
}

static void object(struct call *call)
{
    struct node *node = call->node;
    const entry_id id = call->count == 3 ? call_lookup(call, 2, LOOK_COUNTS) : 0;
    uint32_t *usage = &key_entry(node, id)->usage;
    if (id && node->server->sampling_decays && node->policy->score == SCORE_RARITY &&
        arg_is(&call->args[1], "FREQ"))
        *usage = lfu_field(&node->usage, lfu_counter(&node->usage, *usage));
}

// clang-format off
#define PEEK PLAIN(OP_PEEK | REQUEST_NO_TOUCH << 8)
const struct redis_command key_commands[] = {
    {"DEL", -2, KEYS(1, -1), WRITES | SEPARABLE, PLAIN(OP_DEL)},
    {"UNLINK", -2, KEYS(1, -1), WRITES | SEPARABLE, PLAIN(OP_DEL | REQUEST_ASYNC << 8)},
    {"EXISTS", -2, KEYS(1, -1), READS | SEPARABLE, PLAIN(OP_PEEK)},
    {"TOUCH", -2, KEYS(1, -1), READS | SEPARABLE, PLAIN(OP_GET)},
    {"TYPE", 2, ONE_KEY, READS, PEEK},
    {"TTL", 2, ONE_KEY, READS, PEEK},
    {"PTTL", 2, ONE_KEY, READS, PEEK},
    {"EXPIRETIME", 2, ONE_KEY, READS, FROM(700), PEEK},
    {"PEXPIRETIME", 2, ONE_KEY, READS, FROM(700), PEEK},
    {"OBJECT", -2, KEY_AT(2), READS, .run = object},
    {"DUMP", 2, ONE_KEY, READS, PLAIN(OP_GET)},
    {"EXPIRE", -3, ONE_KEY, WRITES, .variant = IN_SECONDS, .plain = plain_expire},
    {"PEXPIRE", -3, ONE_KEY, WRITES, .plain = plain_expire},
    {"EXPIREAT", -3, ONE_KEY, WRITES, .variant = IN_SECONDS | REQUEST_TTL_AT, .plain = plain_expire},
    {"PEXPIREAT", -3, ONE_KEY, WRITES, .variant = REQUEST_TTL_AT, .plain = plain_expire},
    {"PERSIST", 2, ONE_KEY, WRITES, PLAIN(OP_PERSIST)},
    {"RENAME", 3, KEYS(1, 2), WRITES, .run = rename_key},
    {"RENAMENX", 3, KEYS(1, 2), WRITES, .run = rename_key, REQUEST_IF_ABSENT},
    {"MOVE", 3, ONE_KEY, WRITES, .run = move},
    {"COPY", -3, KEYS(1, 2), GROWS, FROM(602), .run = copy},
    {0},
};
// clang-format on
