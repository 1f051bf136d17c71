#include "workloads/trace/csv/migration.h"

#include "core/base/array.h"

#include <stdlib.h>

enum {
    FIELD_BYTES = 6, /* of a hash's member, whose row gave only the sum with its value */
    SCORE_BYTES = 8, /* that a sorted set's row added to its member's */
};

/* The rows of one command, as they are turned into it. */
struct rewriting {
    struct migration *migration;
    struct command_rows *command;
    const struct old_row *first, *last;
    struct error *err;
};

static bool add(const struct rewriting *to, struct arg arg)
{
    return command_add(to->command, arg, to->err);
}

static bool add_word(const struct rewriting *to, const char *word)
{
    return command_add_word(to->command, word, to->err);
}

static bool begin(const struct rewriting *to, const char *name)
{
    if (!name)
        return fail(to->err, "this operation needs one of the options hash, list, set and zset, "
                             "and one that has such a command");
    return command_begin(to->command, name, to->err) && add(to, key_of_row(&to->first->request));
}

static uint32_t bytes_beyond(const struct old_row *row, uint32_t bytes)
{
    return row->request.value_bytes > bytes ? row->request.value_bytes - bytes : 0;
}

/* A member without a hash is like no other. */
static struct arg member_of(const struct rewriting *to, const struct old_row *row)
{
    const uint8_t kind = row->request.kind;
    const bool has_score = kind == VALUE_ZSET && row->operation == OLD_ADD;
    return arg_of_payload(row->operand ? row->operand : mix64(++to->migration->added_members),
                          kind == VALUE_HASH ? FIELD_BYTES
                                             : bytes_beyond(row, has_score ? SCORE_BYTES : 0));
}

static struct arg count_of(const struct old_row *row, int64_t sign, int64_t more)
{
    return arg_of_integer(sign * (row->operand < INT32_MAX ? (int64_t)row->operand : INT32_MAX) +
                          more);
}

/* Scores rise, so that a pop or a trim takes the oldest members. */
static bool add_members(const struct rewriting *to)
{
    static const char *const adding[VALUE_KIND_COUNT] = {
        [VALUE_HASH] = "HSET", [VALUE_LIST] = "RPUSH", [VALUE_SET] = "SADD", [VALUE_ZSET] = "ZADD"};
    static const char *const removing[VALUE_KIND_COUNT] = {
        [VALUE_HASH] = "HDEL", [VALUE_SET] = "SREM", [VALUE_ZSET] = "ZREM"};
    const uint8_t kind = to->first->request.kind;
    const bool adds = to->first->operation == OLD_ADD;
    const bool needs_list = kind == VALUE_LIST && to->first->request.flags & REQUEST_IF_PRESENT;
    bool ok = begin(to, !adds ? removing[kind] : needs_list ? "RPUSHX" : adding[kind]);
    for (const struct old_row *row = to->first; ok && row <= to->last; row++)
        ok = (!adds || kind != VALUE_ZSET ||
              add(to, arg_of_integer((int64_t)++to->migration->added_members))) &&
             add(to, member_of(to, row)) &&
             (!adds || kind != VALUE_HASH ||
              add(to, arg_of_payload(row->operand, bytes_beyond(row, FIELD_BYTES))));
    return ok;
}

static bool pop(const struct rewriting *to)
{
    static const char *const names[VALUE_KIND_COUNT] = {
        [VALUE_LIST] = "LPOP", [VALUE_SET] = "SPOP", [VALUE_ZSET] = "ZPOPMIN"};
    return begin(to, names[to->first->request.kind]) &&
           (to->first->operand == 1 || add(to, count_of(to->first, 1, 0)));
}

static bool trim(const struct rewriting *to)
{
    static const char *const names[VALUE_KIND_COUNT] = {
        [VALUE_LIST] = "LTRIM", [VALUE_ZSET] = "ZREMRANGEBYRANK"};
    const struct old_row *row = to->first;
    if (!begin(to, names[row->request.kind]))
        return false;
    if (row->request.kind == VALUE_ZSET)
        return add(to, arg_of_integer(0)) && add(to, count_of(row, -1, -1));
    return add(to, row->operand ? count_of(row, -1, 0) : arg_of_integer(1)) &&
           add(to, arg_of_integer(row->operand ? -1 : 0));
}

static bool move_member(const struct rewriting *to)
{
    const bool is_set = to->first->operation == OLD_REMOVE;
    return begin(to, is_set ? "SMOVE" : "LMOVE") && add(to, key_of_row(&to->last->request)) &&
           (is_set ? add(to, member_of(to, to->last))
                   : add_word(to, "LEFT") && add_word(to, "RIGHT"));
}

static bool transfer(const struct rewriting *to)
{
    const struct old_row *row = to->first;
    const bool copies = row->operation == OLD_COPY, spares = row->request.flags & REQUEST_IF_ABSENT;
    if (row->operation == OLD_MOVE)
        return begin(to, "MOVE") && add(to, count_of(row, 1, 0));
    return begin(to, copies   ? "COPY"
                     : spares ? "RENAMENX"
                              : "RENAME") &&
           add(to, arg_of_payload(row->operand, row->request.value_bytes)) &&
           (!copies || spares || add_word(to, "REPLACE"));
}

static struct arg value_of(const struct request *request)
{
    const uint32_t most_digits = request->kind == VALUE_SMALL_INTEGER ? 4 : 19;
    int64_t least = 1;
    for (uint32_t digits = 1; digits < request->value_bytes && digits < most_digits; digits++)
        least *= 10;
    return request->kind == VALUE_STRING          ? arg_of_payload(0, request->value_bytes)
           : request->kind == VALUE_SMALL_INTEGER ? arg_of_integer(least)
           : request->value_bytes > 4             ? arg_of_integer(least)
                                                  : arg_of_integer(least > 1 ? -least / 10 : -1);
}

/* MSETNX, or MSETEX NX: a test for each key, and then a guarded write for each. */
static bool set_if_all_absent(const struct rewriting *to, const struct trace *trace)
{
    const struct old_row *row = to->first;
    const struct request *last = &to->last->request;
    while (row <= to->last && row->operation == OLD_REQUIRE_ABSENT)
        row++;
    if (row > to->last)
        return command_begin(to->command, "PING", to->err);
    const bool has_ttl = last->flags & REQUEST_TTL, is_absolute = last->flags & REQUEST_TTL_AT;
    bool ok = command_begin(to->command, has_ttl ? "MSETEX" : "MSETNX", to->err) &&
              (!has_ttl || add(to, arg_of_integer(to->last - row + 1)));
    for (; ok && row <= to->last; row++)
        ok = add(to, key_of_row(&row->request)) && add(to, value_of(&row->request));
    const int64_t from_ms = is_absolute ? trace->clock.origin_ns / NS_PER_MS : 0;
    return ok && (!has_ttl || (add_word(to, "NX") && add_word(to, is_absolute ? "PXAT" : "PX") &&
                               add(to, arg_of_integer(from_ms + last->ttl_ms))));
}

static bool rewrite(const struct rewriting *to, const struct trace *trace)
{
    switch (to->first->operation) {
    case OLD_RENAME:
    case OLD_COPY:
    case OLD_MOVE:
        return transfer(to);
    case OLD_ADD:
        return add_members(to);
    case OLD_REMOVE:
        return to->last->is_guarded ? move_member(to) : add_members(to);
    case OLD_POP:
        return to->last->is_guarded ? move_member(to) : pop(to);
    case OLD_TRIM:
        return trim(to);
    default:
        return set_if_all_absent(to, trace);
    }
}

/* Each key takes the name and class of its row. A new name was not written, so it takes the old. */
static void name_keys(const struct migration *migration, struct request_list *list)
{
    const struct request_list *names = &migration->names;
    for (size_t i = 0; i < list->count; i++) {
        const bool has_own_row = names->count >= list->count && list->count > 1;
        const struct named_request *row =
            &names->items[has_own_row ? names->count - list->count + i : 0];
        list->items[i].request.class_id = row->request.class_id;
        if (request_names_key(&list->items[i].request))
            list->items[i].name = row->name;
    }
}

bool migration_flush(struct migration *migration, struct command_rows *rows, struct trace *trace,
                     struct error *err)
{
    if (!migration_is_waiting(migration))
        return true;
    const struct rewriting to = {migration, rows, migration->rows,
                                 migration->rows + migration->names.count - 1, err};
    struct request first = to.first->request;
    /* The key of a further change had been touched already. */
    first.flags |= to.first->has_same_key ? REQUEST_CONTINUES | REQUEST_NO_TOUCH : 0;
    if (!rewrite(&to, trace) || !command_end(rows, trace, &first, &(struct op_extras){0}, err))
        return false;
    name_keys(migration, &trace->commands);
    const bool emitted = trace_emit_commands(trace, err);
    request_list_clear(&migration->names);
    return emitted;
}

static bool joins(const struct old_row *last, const struct old_row *row)
{
    if (row->operation == OLD_REQUIRE_ABSENT)
        return last->operation == OLD_REQUIRE_ABSENT && row->operand;
    if (row->operation == NOT_OLD)
        return last->operation == OLD_REQUIRE_ABSENT || last->operation == NOT_OLD;
    if (row->is_guarded)
        return row->operation == OLD_ADD && !last->has_same_key &&
               (last->operation == OLD_POP || last->operation == OLD_REMOVE);
    return row->has_same_key && !last->is_guarded && row->operation == last->operation &&
           (row->operation == OLD_ADD || row->operation == OLD_REMOVE);
}

bool migration_take(struct migration *migration, struct command_rows *rows, struct trace *trace,
                    const struct request *row, struct text name, const struct op_extras *extras,
                    struct error *err)
{
    const struct old_row old = {*row, extras->old, extras->operand, extras->is_guarded,
                                extras->has_same_key};
    const size_t waiting = migration->names.count;
    if (!waiting || !joins(&migration->rows[waiting - 1], &old)) {
        if (old.is_guarded)
            return fail(err, "a guarded row must follow the rows that guard it");
        if (!migration_flush(migration, rows, trace, err))
            return false;
    }
    if (!ARRAY_RESERVE(migration->rows, migration->capacity, migration->names.count + 1))
        return fail(err, "out of memory");
    migration->rows[migration->names.count] = old;
    migration->estimated_rows += old.operation >= OLD_ADD;
    return request_list_put(&migration->names, row, (struct key_name){name.bytes, name.length},
                            err);
}

void migration_describe(const struct migration *migration, struct trace *trace)
{
    if (migration->estimated_rows)
        trace_note(trace,
                   "Rows that give only the size of a collection's members (%s) became commands of "
                   "about that size. Run generate on the capture again for exact ones.",
                   format_count((double)migration->estimated_rows).text);
}

void migration_free(struct migration *migration)
{
    request_list_free(&migration->names);
    free(migration->rows);
}
