/* Commands that work on a key of any type, and those that have no key. */
#include "workloads/trace/monitor/command.h"

enum { DEFAULT_DATABASES = 16 };

/* As parseExtendedExpireArgumentsOrReply. */
static bool parse_conditions(const struct translation *t, uint16_t *flags)
{
    const uint16_t ordered = REQUEST_IF_LATER | REQUEST_IF_SOONER;
    *flags = 0;
    for (size_t i = 3; i < t->arg_count; i++) {
        const uint16_t flag = arg_is(t, i, "NX")   ? REQUEST_IF_ABSENT
                              : arg_is(t, i, "XX") ? REQUEST_IF_PRESENT
                              : arg_is(t, i, "GT") ? REQUEST_IF_LATER
                              : arg_is(t, i, "LT") ? REQUEST_IF_SOONER
                                                   : 0;
        if (!flag)
            return false;
        *flags |= flag;
    }
    return (*flags & ordered) != ordered &&
           (*flags == REQUEST_IF_ABSENT || !(*flags & REQUEST_IF_ABSENT));
}

static void expire(struct translation *t)
{
    uint16_t conditions;
    int64_t time, ms;
    if (!parse_conditions(t, &conditions) || !arg_integer(t, 2, &time) ||
        !time_to_ms(time, t->command->traits & IN_SECONDS, &ms) ||
        (!(t->command->flags & REQUEST_TTL_AT) && ms > INT64_MAX - t->start_unix_ms))
        return;
    struct request *request = emit_row(t, 1);
    request->flags |= conditions;
    set_ttl(t, request, ms);
}

static void rename_key(struct translation *t)
{
    emit_transfer(t, OP_RENAME, t->args[1], t->args[2])->flags = t->command->flags;
}

static bool arg_database(const struct translation *t, size_t arg, uint8_t *db)
{
    int64_t number;
    if (!arg_integer(t, arg, &number) || number < 0 || number >= MAX_DATABASES)
        return false;
    *db = (uint8_t)number;
    return true;
}

static void move(struct translation *t)
{
    uint8_t db;
    if (arg_database(t, 2, &db) && db != t->db)
        emit_row(t, 1)->operand = db;
}

/* A request names one database, so a copy into another travels under a name of its own. */
static void copy_across(struct translation *t, uint8_t db, uint16_t flags)
{
    static const char name[] = "\0copy in transit";
    const struct key_name transit = {name, sizeof name - 1};
    emit_transfer(t, OP_COPY, t->args[1], transit);
    emit_named(t, OP_MOVE, transit)->operand = db;
    emit_named(t, OP_DEL, transit);
    t->db = db;
    emit_transfer(t, OP_RENAME, transit, t->args[2])->flags = flags;
    emit_named(t, OP_DEL, transit);
}

static void copy(struct translation *t)
{
    uint8_t db = t->db;
    uint16_t flags = REQUEST_IF_ABSENT;
    for (size_t i = 3; i < t->arg_count; i++)
        if (arg_is(t, i, "REPLACE"))
            flags = 0;
        else if (!arg_is(t, i, "DB") || !arg_database(t, ++i, &db))
            return;
    /* Such a database most likely does not exist, and a request for it would stop the run. */
    if (db >= DEFAULT_DATABASES && db > t->highest_db)
        return;
    if (db != t->db)
        copy_across(t, db, flags);
    else if (!args_equal(t, 1, 2))
        emit_transfer(t, OP_COPY, t->args[1], t->args[2])->flags = flags;
}

/* The value is taken to be a string as long as its serialised form. */
static void restore(struct translation *t)
{
    int64_t ms;
    uint16_t flags = REQUEST_IF_ABSENT;
    if (!arg_integer(t, 2, &ms) || ms < 0)
        return;
    for (size_t i = 4; i < t->arg_count; i++)
        if (arg_is(t, i, "REPLACE"))
            flags &= (uint16_t)~REQUEST_IF_ABSENT;
        else if (ms && arg_is(t, i, "ABSTTL"))
            flags |= REQUEST_TTL_AT;
    struct request *request = emit_row(t, 1);
    request->flags = flags;
    request->value_bytes = (uint32_t)t->args[3].length;
    if (ms)
        set_ttl(t, request, ms);
}

static void object(struct translation *t)
{
    if (t->arg_count == 3)
        emit_row(t, 2);
    else
        no_key(t);
}

static void flush(struct translation *t)
{
    const bool async = t->arg_count == 2 && arg_is(t, 1, "ASYNC");
    if (async || t->arg_count == 1 || (t->arg_count == 2 && arg_is(t, 1, "SYNC")))
        emit_named(t, t->command->op, (struct key_name){"", 0})->flags |= async ? REQUEST_ASYNC : 0;
}

const struct command key_commands[] = {
    {"DEL", -2, every_key, .op = OP_DEL},
    {"UNLINK", -2, every_key, OP_DEL, .flags = REQUEST_ASYNC},
    {"EXISTS", -2, every_key, .op = OP_PEEK},
    {"TOUCH", -2, every_key, .op = OP_GET},
    {"TYPE", 2, first_key, .op = OP_PEEK},
    {"TTL", 2, first_key, .op = OP_PEEK},
    {"PTTL", 2, first_key, .op = OP_PEEK},
    {"EXPIRETIME", 2, first_key, .op = OP_PEEK},
    {"PEXPIRETIME", 2, first_key, .op = OP_PEEK},
    {"OBJECT", -2, object, .op = OP_PEEK},
    {"DUMP", 2, first_key, .op = OP_GET},
    {"EXPIRE", -3, expire, OP_EXPIRE, .traits = IN_SECONDS},
    {"PEXPIRE", -3, expire, .op = OP_EXPIRE},
    {"EXPIREAT", -3, expire, OP_EXPIRE, .flags = REQUEST_TTL_AT, .traits = IN_SECONDS},
    {"PEXPIREAT", -3, expire, OP_EXPIRE, .flags = REQUEST_TTL_AT},
    {"PERSIST", 2, first_key, .op = OP_PERSIST},
    {"RENAME", 3, rename_key, .op = OP_RENAME},
    {"RENAMENX", 3, rename_key, OP_RENAME, .flags = REQUEST_IF_ABSENT},
    {"MOVE", 3, move, .op = OP_MOVE},
    {"COPY", -3, copy, .op = OP_COPY},
    {"RESTORE", -4, restore, OP_SET, .traits = ESTIMATED},
    {"FLUSHDB", -1, flush, .op = OP_FLUSHDB},
    {"FLUSHALL", -1, flush, .op = OP_FLUSHALL},
    {0},
};

/* These neither change a key nor count a hit, so nothing is lost with their arguments. */
#define KEYLESS(name, its_traits) \
    { \
        name, -1, no_key, OP_PING, .traits = (its_traits) \
    }

// clang-format off
const struct command server_commands[] = {
    KEYLESS("MULTI", OPENS_TRANSACTION), KEYLESS("EXEC", ENDS_TRANSACTION),
    KEYLESS("DISCARD", ENDS_TRANSACTION), KEYLESS("RESET", ENDS_TRANSACTION),
    KEYLESS("EVAL", RUNS_SCRIPT), KEYLESS("EVAL_RO", RUNS_SCRIPT), KEYLESS("EVALSHA", RUNS_SCRIPT),
    KEYLESS("EVALSHA_RO", RUNS_SCRIPT), KEYLESS("FCALL", RUNS_SCRIPT),
    KEYLESS("FCALL_RO", RUNS_SCRIPT), KEYLESS("SCRIPT", 0), KEYLESS("FUNCTION", 0),
    KEYLESS("WATCH", 0), KEYLESS("UNWATCH", 0), KEYLESS("PING", 0), KEYLESS("ECHO", 0),
    KEYLESS("SELECT", 0), KEYLESS("AUTH", 0), KEYLESS("HELLO", 0), KEYLESS("QUIT", 0),
    KEYLESS("CLIENT", 0), KEYLESS("COMMAND", 0), KEYLESS("INFO", 0), KEYLESS("TIME", 0),
    KEYLESS("ROLE", 0), KEYLESS("DBSIZE", 0), KEYLESS("KEYS", 0), KEYLESS("SCAN", 0),
    KEYLESS("RANDOMKEY", 0), KEYLESS("MEMORY", 0), KEYLESS("LASTSAVE", 0), KEYLESS("ACL", 0),
    KEYLESS("CLUSTER", 0), KEYLESS("ASKING", 0), KEYLESS("READONLY", 0), KEYLESS("READWRITE", 0),
    KEYLESS("WAIT", 0), KEYLESS("WAITAOF", 0), KEYLESS("REPLCONF", 0), KEYLESS("SLOWLOG", 0),
    KEYLESS("LATENCY", 0), KEYLESS("PUBLISH", 0), KEYLESS("SPUBLISH", 0), KEYLESS("PUBSUB", 0),
    KEYLESS("SUBSCRIBE", 0), KEYLESS("PSUBSCRIBE", 0), KEYLESS("SSUBSCRIBE", 0),
    KEYLESS("UNSUBSCRIBE", 0), KEYLESS("PUNSUBSCRIBE", 0), KEYLESS("SUNSUBSCRIBE", 0),
    {0},
};
// clang-format on
