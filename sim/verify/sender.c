#include "sim/verify/sender.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct short_name {
    uint64_t key, number;
};

static int by_key(const void *left, const void *right)
{
    const struct short_name *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

/* Short keys are numbered as they appear, so that no two share a name. */
static bool number_short_key(struct sender *sender, uint64_t *key, size_t length, struct error *err)
{
    struct short_name *const *found =
        tfind(&(struct short_name){.key = *key}, &sender->short_names, by_key);
    struct short_name *name = found ? *found : malloc(sizeof *name);
    if (name && !found)
        *name = (struct short_name){*key, sender->short_name_counts[length]++};
    if (!name || !tsearch(name, &sender->short_names, by_key)) {
        free(name);
        return fail(err, "out of memory");
    }
    *key = name->number;
    return !(*key >> 8 * length) || fail(err, "the input has too many keys of %zu bytes", length);
}

static bool add_name(struct sender *sender, struct words *words, uint64_t key, size_t length,
                     struct error *err)
{
    char *name = sender->names[words->count > 1];
    if (length < sizeof key && !number_short_key(sender, &key, length, err))
        return false;
    for (size_t i = 0; i < sizeof key; i++)
        name[i] = (char)(key >> 8 * i);
    words_add_bytes(words, name, length);
    return true;
}

static bool add_value(struct sender *sender, struct words *words, const struct request *request,
                      struct error *err)
{
    if (request->kind == VALUE_INTEGER || request->kind == VALUE_SMALL_INTEGER) {
        words_add(words, request->kind == VALUE_INTEGER ? "123456" : "1");
        return true;
    }
    if (request->value_bytes + sizeof request->operand > sender->filler_bytes) {
        free(sender->filler);
        sender->filler_bytes = request->value_bytes + sizeof request->operand;
        if (!(sender->filler = malloc(sender->filler_bytes)))
            return fail(err, "out of memory");
        memset(sender->filler, 'x', sender->filler_bytes);
    }
    if (request->op == OP_ADD || request->op == OP_REMOVE)
        memcpy(sender->filler, &request->operand, sizeof request->operand);
    else
        memset(sender->filler, 'x', sizeof request->operand);
    words_add_bytes(words, sender->filler, request->value_bytes);
    return true;
}

static void add_deadline(const struct sender *sender, struct words *words,
                         const struct request *request)
{
    const bool absolute = request->flags & REQUEST_TTL_AT;
    if (request->op != OP_EXPIRE)
        words_add(words, absolute ? "PXAT" : "PX");
    words_add_number(words, request->ttl_ms + (absolute ? sender->start_unix_ms : 0));
}

static void add_conditions(struct words *words, const struct request *request)
{
    static const struct {
        unsigned flags;
        const char *word;
    } conditions[] = {{REQUEST_IF_ABSENT | REQUEST_GUARDED, "NX"},
                      {REQUEST_IF_PRESENT, "XX"},
                      {REQUEST_IF_LATER, "GT"},
                      {REQUEST_IF_SOONER, "LT"},
                      {REQUEST_KEEP_TTL, "KEEPTTL"},
                      {REQUEST_READS_OLD, "GET"}};
    for (size_t i = 0; i < COUNT_OF(conditions) && words->count < MOST_WORDS; i++)
        if (request->flags & conditions[i].flags)
            words_add(words, conditions[i].word);
}

/* The command's name, or NULL if no command does just that. */
static const char *verb_of(const struct request *request)
{
    // clang-format off
    static const char *const plain[OP_COUNT] = {
        [OP_FETCH] = "GET", [OP_GET] = "GET", [OP_PEEK] = "EXISTS", [OP_GETEX] = "GETEX",
        [OP_GETDEL] = "GETDEL", [OP_SET] = "SET", [OP_INCR] = "INCR", [OP_APPEND] = "APPEND",
        [OP_SETRANGE] = "SETRANGE", [OP_DEL] = "DEL", [OP_EXPIRE] = "PEXPIRE",
        [OP_PERSIST] = "PERSIST", [OP_RENAME] = "RENAME", [OP_COPY] = "COPY", [OP_MOVE] = "MOVE",
        [OP_FLUSHDB] = "FLUSHDB", [OP_FLUSHALL] = "FLUSHALL", [OP_PING] = "PING",
        [OP_REQUIRE_ABSENT] = "PING"};
    static const char *const of_members[VALUE_KIND_COUNT][OP_TRIM - OP_ADD + 1] = {
        [VALUE_HASH] = {"HSET", "HDEL"},
        [VALUE_LIST] = {"RPUSH", "LREM", "LPOP", "LTRIM"},
        [VALUE_SET] = {"SADD", "SREM", "SPOP"},
        [VALUE_ZSET] = {"ZADD", "ZREM", "ZPOPMIN"}};
    // clang-format on
    if (request->op == OP_EXPIRE && request->flags & REQUEST_TTL_AT)
        return "PEXPIREAT";
    if (request->op == OP_RENAME && request->flags & REQUEST_IF_ABSENT)
        return "RENAMENX";
    return plain[request->op] ? plain[request->op]
                              : of_members[request->kind][request->op - OP_ADD];
}

static bool add_member(struct sender *sender, struct words *words, const struct request *request,
                       struct error *err)
{
    const bool adds = request->op == OP_ADD;
    if (request->kind == (adds ? VALUE_ZSET : VALUE_LIST))
        words_add(words, "1");
    if (request->kind == VALUE_HASH)
        words_add_number(words, (int64_t)(request->operand % 1000000007));
    return (request->kind == VALUE_HASH && !adds) || add_value(sender, words, request, err);
}

static bool add_arguments(struct sender *sender, struct words *words, const struct request *request,
                          struct error *err)
{
    switch (request->op) {
    case OP_SET:
    case OP_EXPIRE:
    case OP_GETEX:
        if (request->op == OP_SET && !add_value(sender, words, request, err))
            return false;
        if (request->flags & REQUEST_TTL)
            add_deadline(sender, words, request);
        else if (request->op == OP_GETEX)
            words_add(words, "PERSIST");
        add_conditions(words, request);
        return true;
    case OP_SETRANGE:
        words_add(words, "0");
        return add_value(sender, words, request, err);
    case OP_APPEND:
        return add_value(sender, words, request, err);
    case OP_RENAME:
    case OP_COPY:
        if (!add_name(sender, words, request->operand, (uint16_t)request->value_bytes, err))
            return false;
        if (request->op == OP_COPY && !(request->flags & REQUEST_IF_ABSENT))
            words_add(words, "REPLACE");
        return true;
    case OP_ADD:
    case OP_REMOVE:
        return add_member(sender, words, request, err);
    case OP_TRIM:
        words_add_number(words, request->operand ? -(int64_t)request->operand : 1);
        words_add_number(words, request->operand ? -1 : 0);
        return true;
    case OP_MOVE:
    case OP_POP:
        words_add_number(words, (int64_t)request->operand);
        return true;
    default:
        return true;
    }
}

/* Errors that the capture's own server gave too. Any other means a command that this one lacks. */
static bool is_expected(const char *error)
{
    return strstr(error, "WRONGTYPE") || strstr(error, "no such key") ||
           strstr(error, "not an integer") || strstr(error, "are the same");
}

static bool send_one(struct sender *sender, const struct request *request, struct reply *reply,
                     struct error *err)
{
    struct words words = {0};
    const char *verb = verb_of(request);
    if (!verb || (request->op == OP_SET && request->kind >= VALUE_HASH))
        return fail(err,
                    "at %.3f s the input changes a collection in a way that verify cannot "
                    "replay",
                    (double)request->time_ns / 1e9);
    words_add(&words, verb);
    const bool names_key = request->op < OP_FLUSHDB && request->op != OP_REQUIRE_ABSENT;
    if ((names_key && !add_name(sender, &words, request->key, request->key_bytes, err)) ||
        !add_arguments(sender, &words, request, err) ||
        !client_call(sender->client, &words, reply, err))
        return false;
    const bool refused = reply->is_error && strncmp(reply->text, "OOM", 3) == 0;
    sender->refused += refused && !(request->flags & REQUEST_SAME_KEY);
    return !reply->is_error || refused || is_expected(reply->text) ||
           fail(err, "the server answered %s with: %.200s", verb, reply->text);
}

bool sender_send(struct sender *sender, const struct request *request, struct error *err)
{
    struct reply reply;
    if (request->db != sender->db) {
        struct words words = {0};
        words_add(&words, "SELECT");
        words_add_number(&words, sender->db = request->db);
        if (!client_call(sender->client, &words, &reply, err))
            return false;
        if (reply.is_error)
            return fail(err, "the server has no database %d; try --databases", request->db);
    }
    if (!send_one(sender, request, &reply, err))
        return false;
    struct request refill = *request;
    refill.op = OP_SET;
    return request->op != OP_FETCH || !reply.is_nil || send_one(sender, &refill, &reply, err);
}

void sender_clear(struct sender *sender)
{
    while (sender->short_names) {
        struct short_name *name = *(struct short_name **)sender->short_names;
        tdelete(name, &sender->short_names, by_key);
        free(name);
    }
    free(sender->filler);
}
