/* The commands for hashes. Those that deal in deadlines are in field_commands.c.
 *
 * Reading a field matters here for two reasons: it takes a step of any rehash, and on Redis it
 * deletes the field if that is stale. */
#include "core/types/hash.h"
#include "core/types/set_reads.h"

#include <math.h>

struct hash *hash_add(struct call *call)
{
    struct hash *hash = hash_create(call->node);
    call_add(call, 1, &hash->members.value);
    return hash;
}

static struct hash *hash_to_write(struct call *call)
{
    struct hash *hash = hash_of(call_write(call, 1));
    return hash || call->wrong_type ? hash : hash_add(call);
}

/* Looks up the one field that a command is to write. If that deletes the last, the key goes with
 * its deadline, and the command starts a new hash. */
static member_id field_to_write(struct call *call, struct hash **hash)
{
    const bool had_fields = (*hash)->members.value.count;
    const member_id id = field_lookup(call, *hash, &call->args[2]);
    if (had_fields && !(*hash)->members.value.count)
        *hash = hash_add(call);
    return id;
}

/* Valkey counts a stale field that is written over as expired, and does not pass on its deadline.
 */
static int64_t deadline_to_store(struct call *call, const struct hash *hash,
                                 const struct arg *field, int64_t deadline_ms)
{
    if (!hash->expiry || !call->node->server->is_valkey ||
        !field_is_stale(call->node, hash, members_peek(&hash->members, field)))
        return deadline_ms;
    field_count_expired(call->node, &call->key);
    return deadline_ms == KEEP_DEADLINE ? NO_DEADLINE : deadline_ms;
}

member_id hash_overwrite(struct call *call, struct hash *hash, const struct arg *pair,
                         int64_t deadline_ms)
{
    return hash_put(call->node, hash, pair, pair + 1,
                    deadline_to_store(call, hash, pair, deadline_ms));
}

static void hset(struct call *call)
{
    struct hash *hash = call->count % 2 ? NULL : hash_to_write(call);
    if (!hash)
        return;
    hash_expect(call->node, hash, &call->args[2], call->count / 2 - 1);
    for (uint32_t at = 2; at < call->count; at += 2)
        hash_overwrite(call, hash, &call->args[at], NO_DEADLINE);
}

static void hsetnx(struct call *call)
{
    struct hash *hash = hash_to_write(call);
    /* Before 7.0, a long value converts the hash even if it is not stored. */
    if (hash && !node_is_since(call->node, SINCE(700)))
        hash_expect(call->node, hash, &call->args[2], 1);
    if (!hash || field_to_write(call, &hash))
        return;
    hash_expect(call->node, hash, &call->args[2], 1);
    hash_overwrite(call, hash, &call->args[2], NO_DEADLINE);
}

static void hincrby(struct call *call)
{
    int64_t sum;
    struct hash *hash = arg_integer(&call->args[3], &sum) ? hash_to_write(call) : NULL;
    if (!hash)
        return;
    const member_id id = field_to_write(call, &hash);
    const struct arg old = id ? hash_value_at(hash, id) : arg_of_integer(0);
    if (old.is_integer && !__builtin_add_overflow(sum, old.number, &sum))
        hash_overwrite(call, hash, (struct arg[]){call->args[2], arg_of_integer(sum)},
                       KEEP_DEADLINE);
}

static void hincrbyfloat(struct call *call)
{
    double step, old = 0;
    struct real_sum sum;
    const struct arg *field = &call->args[2];
    struct hash *hash =
        arg_real(&call->args[3], &step) && isfinite(step) ? hash_to_write(call) : NULL;
    if (!hash)
        return;
    const member_id id = field_to_write(call, &hash);
    if ((id && !hash_real_at(hash, id, &old)) || !real_add(old, step, &sum))
        return;
    const int64_t deadline_ms = deadline_to_store(call, hash, field, KEEP_DEADLINE);
    if (sum.text.is_integer)
        hash_put(call->node, hash, field, &sum.text, deadline_ms);
    else
        hash_put_real(call->node, hash, field, &sum, deadline_ms);
}

/* Also HMGET, HEXISTS and HSTRLEN. */
static void hget(struct call *call)
{
    struct hash *hash = hash_of(call_read(call, 1));
    if (hash && (hash->expiry || members_are_rehashing(&hash->members)))
        for (uint32_t at = 2; at < call->count; at++)
            field_lookup(call, hash, &call->args[at]);
}

void hash_end_deleting(struct node *node, struct hash *hash)
{
    members_resume_shrinking(node, &hash->members);
    if (hash->expiry && !hash->expiry->fields.count)
        hash->expiry->due_ms = NO_DEADLINE;
}

static void hdel(struct call *call)
{
    struct node *node = call->node;
    struct hash *hash = hash_of(call_write(call, 1));
    if (!hash)
        return;
    if (node_is_since(node, SINCE_BOTH(808, 901)))
        members_pause_shrinking(&hash->members);
    for (uint32_t at = 2; at < call->count; at++) {
        const member_id id = field_find(node, hash, &call->args[at]);
        if (id)
            hash_remove(node, hash, id);
    }
    hash_end_deleting(node, hash);
}

/* How many random picks there are. For more than a third of the fields it walks them instead. */
static int64_t picks_for(int64_t wanted, int64_t count)
{
    return wanted < 0 ? -wanted : wanted == 1 || wanted <= count / 3 ? wanted : 0;
}

/* Redis first deletes every stale field. */
static void hrandfield(struct call *call)
{
    struct node *node = call->node;
    int64_t wanted = 1;
    const int64_t most = call->count == 4 ? INT64_MAX / 2 : INT64_MAX;
    if (call->count > 4 || (call->count == 4 && !arg_is(&call->args[3], "WITHVALUES")) ||
        (call->count > 2 && !arg_integer(&call->args[2], &wanted)) || wanted < -most ||
        wanted > most)
        return;
    struct hash *hash = hash_of(call_read(call, 1));
    if (!hash)
        return;
    if (hash_first_deadline_ms(hash) < field_clock_ms(node) && !node->server->is_valkey &&
        !node->is_replica)
        fields_expire(node, &call->key, hash, field_clock_ms(node), UINT32_MAX);
    const int64_t count = (int64_t)hash->members.value.count;
    for (int64_t left = count && !node->keys.space.forked ? picks_for(wanted, count) : 0;
         left && members_are_rehashing(&hash->members); left--)
        members_random(node, &hash->members);
}

// clang-format off
#define HASH(handler) .run = (handler), .kind = VALUE_HASH
#define TIMED(handler, time) .run = (handler), .variant = (time), .kind = VALUE_HASH
const struct redis_command hash_commands[] = {
    {"HSET", -4, ONE_KEY, GROWS, HASH(hset)},
    {"HMSET", -4, ONE_KEY, GROWS, HASH(hset)},
    {"HSETNX", 4, ONE_KEY, GROWS, HASH(hsetnx)},
    {"HINCRBY", 4, ONE_KEY, GROWS, HASH(hincrby)},
    {"HINCRBYFLOAT", 4, ONE_KEY, GROWS, HASH(hincrbyfloat)},
    {"HDEL", -3, ONE_KEY, WRITES, HASH(hdel)},
    {"HGET", 3, ONE_KEY, READS, HASH(hget)},
    {"HMGET", -3, ONE_KEY, READS, HASH(hget)},
    {"HEXISTS", 3, ONE_KEY, READS, HASH(hget)},
    {"HSTRLEN", 3, ONE_KEY, READS, HASH(hget)},
    {"HLEN", 2, ONE_KEY, READS, HASH(call_read_keys)},
    {"HKEYS", 2, ONE_KEY, READS, HASH(call_read_keys)},
    {"HVALS", 2, ONE_KEY, READS, HASH(call_read_keys)},
    {"HGETALL", 2, ONE_KEY, READS, HASH(call_read_keys)},
    {"HSCAN", -3, ONE_KEY, READS, HASH(scan_members)},
    {"HRANDFIELD", -2, ONE_KEY, READS, FROM(602), HASH(hrandfield)},
    {"HEXPIRE", -6, ONE_KEY, WRITES | DENY_OOM_IN_7_4, {704, 900}, TIMED(hexpire, FIELD_TIME_IN_SECONDS)},
    {"HPEXPIRE", -6, ONE_KEY, WRITES | DENY_OOM_IN_7_4, {704, 900}, HASH(hexpire)},
    {"HEXPIREAT", -6, ONE_KEY, WRITES | DENY_OOM_IN_7_4, {704, 900}, TIMED(hexpire, FIELD_TIME_IN_SECONDS | FIELD_TIME_IS_ABSOLUTE)},
    {"HPEXPIREAT", -6, ONE_KEY, WRITES | DENY_OOM_IN_7_4, {704, 900}, TIMED(hexpire, FIELD_TIME_IS_ABSOLUTE)},
    {"HPERSIST", -5, ONE_KEY, WRITES, {704, 900}, HASH(hpersist)},
    {"HTTL", -5, ONE_KEY, READS, {704, 900}, HASH(httl)},
    {"HPTTL", -5, ONE_KEY, READS, {704, 900}, HASH(httl)},
    {"HEXPIRETIME", -5, ONE_KEY, READS, {704, 900}, HASH(httl)},
    {"HPEXPIRETIME", -5, ONE_KEY, READS, {704, 900}, HASH(httl)},
    {"HSETEX", -6, ONE_KEY, GROWS, {800, 900}, HASH(hsetex)},
    {"HGETEX", -5, ONE_KEY, WRITES, {800, 900}, HASH(hgetex)},
    {"HGETDEL", -5, ONE_KEY, WRITES, {800, 901}, HASH(hgetdel)},
    {0},
};
// clang-format on
