/* Strings, and the bitmaps and HyperLogLogs that are kept in them. */
#include "workloads/trace/monitor/command.h"

#include <stdlib.h>

/* A HyperLogLog grows from 18 bytes to 12 kB, by how many of its elements differ. */
enum { HYPERLOGLOG_BYTES = 1024 };

enum option_group { CONDITION, LIFETIME, OLD_VALUE, GROUP_COUNT };
enum option_use { FOR_SET = 1, FOR_GETEX = 2, TAKES_TIME = 4, OF_SECONDS = 8, COMPARES = 16 };

static const struct set_option {
    const char *name;
    enum option_group group;
    uint16_t flags;
    uint8_t use;
} set_options[] = {
    {"EX", LIFETIME, 0, FOR_SET | FOR_GETEX | TAKES_TIME | OF_SECONDS},
    {"PX", LIFETIME, 0, FOR_SET | FOR_GETEX | TAKES_TIME},
    {"NX", CONDITION, REQUEST_IF_ABSENT, FOR_SET},
    {"XX", CONDITION, REQUEST_IF_PRESENT, FOR_SET},
    {"GET", OLD_VALUE, REQUEST_READS_OLD, FOR_SET},
    {"EXAT", LIFETIME, REQUEST_TTL_AT, FOR_SET | FOR_GETEX | TAKES_TIME | OF_SECONDS},
    {"PXAT", LIFETIME, REQUEST_TTL_AT, FOR_SET | FOR_GETEX | TAKES_TIME},
    {"KEEPTTL", LIFETIME, REQUEST_KEEP_TTL, FOR_SET},
    {"PERSIST", LIFETIME, 0, FOR_GETEX},
    /* Redis 8.4 and Valkey 8.1 can compare the old value; the comparison is taken to hold. */
    {"IFEQ", CONDITION, REQUEST_IF_PRESENT, FOR_SET | COMPARES},
    {"IFDEQ", CONDITION, REQUEST_IF_PRESENT, FOR_SET | COMPARES},
    {"IFNE", CONDITION, 0, FOR_SET | COMPARES},
    {"IFDNE", CONDITION, 0, FOR_SET | COMPARES},
};

struct chosen_options {
    const struct set_option *of[GROUP_COUNT];
    uint16_t flags;
    bool has_time, time_is_valid;
    int64_t ms;
};

static bool positive_ms(const struct translation *t, size_t arg, bool in_seconds, int64_t *ms)
{
    int64_t time;
    return arg_integer(t, arg, &time) && time > 0 && time_to_ms(time, in_seconds, ms);
}

static bool overflows(const struct translation *t, uint16_t flags, int64_t ms)
{
    return !(flags & REQUEST_TTL_AT) && ms > INT64_MAX - t->start_unix_ms;
}

/* As parseExtendedStringArgumentsOrReply: an option may be repeated, but not contradicted. */
static bool parse_options(struct translation *t, size_t arg, enum option_use use,
                          struct chosen_options *chosen)
{
    *chosen = (struct chosen_options){.time_is_valid = true};
    for (; arg < t->arg_count; arg++) {
        const struct set_option *option = set_options, *const end = option + COUNT_OF(set_options);
        while (option < end && !arg_is(t, arg, option->name))
            option++;
        if (option == end || !(option->use & use) ||
            (chosen->of[option->group] && chosen->of[option->group] != option) ||
            (option->use & (TAKES_TIME | COMPARES) && ++arg == t->arg_count))
            return false;
        chosen->of[option->group] = option;
        chosen->flags |= option->flags;
        t->estimated |= (option->use & COMPARES) != 0;
        if (option->use & TAKES_TIME) {
            chosen->has_time = true;
            chosen->time_is_valid = positive_ms(t, arg, option->use & OF_SECONDS, &chosen->ms) &&
                                    !overflows(t, option->flags, chosen->ms);
        }
    }
    return true;
}

static void apply_options(const struct translation *t, struct request *request,
                          const struct chosen_options *chosen)
{
    request->flags |= chosen->flags;
    if (chosen->has_time)
        set_ttl(t, request, chosen->ms);
}

static struct request *emit_pair(struct translation *t, size_t key_arg)
{
    struct request *request = emit_row(t, key_arg);
    set_value(t, request, key_arg + 1);
    return request;
}

static void key_and_value(struct translation *t)
{
    emit_pair(t, 1);
}

static void set(struct translation *t)
{
    struct chosen_options chosen;
    if (parse_options(t, 3, FOR_SET, &chosen) && chosen.time_is_valid)
        apply_options(t, emit_pair(t, 1), &chosen);
}

/* The time is checked only after the lookup. */
static void getex(struct translation *t)
{
    struct chosen_options chosen;
    if (!parse_options(t, 2, FOR_GETEX, &chosen))
        return;
    if (chosen.of[LIFETIME] && chosen.time_is_valid)
        apply_options(t, emit_row(t, 1), &chosen);
    else
        emit(t, OP_GET, 1);
}

static void setex(struct translation *t)
{
    int64_t ms;
    if (!positive_ms(t, 2, t->command->traits & IN_SECONDS, &ms) || overflows(t, 0, ms))
        return;
    struct request *request = emit_row(t, 1);
    set_value(t, request, 3);
    set_ttl(t, request, ms);
}

static void emit_pairs(struct translation *t, size_t first, size_t end,
                       const struct chosen_options *chosen)
{
    for (size_t i = first; chosen->flags & REQUEST_GUARDED && i < end; i += 2)
        emit(t, OP_REQUIRE_ABSENT, i)->operand = (i - first) / 2;
    for (size_t i = first; i < end; i += 2)
        apply_options(t, emit_pair(t, i), chosen);
}

static void mset(struct translation *t)
{
    if (t->arg_count % 2 == 1)
        emit_pairs(t, 1, t->arg_count, &(struct chosen_options){.flags = t->command->flags});
}

/* XX should ask for all the keys, and here asks for each. */
static void msetex(struct translation *t)
{
    int64_t count;
    struct chosen_options chosen;
    if (!arg_integer(t, 1, &count) || count < 1 || (uint64_t)count > (t->arg_count - 2) / 2 ||
        !parse_options(t, 2 + 2 * (size_t)count, FOR_SET, &chosen) || !chosen.time_is_valid)
        return;
    t->estimated |= (chosen.flags & REQUEST_IF_PRESENT) != 0;
    if (chosen.flags & REQUEST_IF_ABSENT)
        chosen.flags ^= REQUEST_IF_ABSENT | REQUEST_GUARDED;
    emit_pairs(t, 2, 2 + 2 * (size_t)count, &chosen);
}

/* The size and kind are those of the counter that the command would create. */
static void increment(struct translation *t)
{
    int64_t step = 1;
    if (t->arg_count == 3 && !arg_integer(t, 2, &step))
        return;
    if (t->command->traits & NEGATES && __builtin_sub_overflow(0, step, &step))
        return;
    struct request *request = emit_row(t, 1);
    request->kind = step >= 0 && step < SHARED_INTEGERS ? VALUE_SMALL_INTEGER : VALUE_INTEGER;
    for (request->value_bytes = 1 + (step < 0); step / 10; step /= 10)
        request->value_bytes++;
}

static void increment_by_float(struct translation *t)
{
    char *rest;
    const double step = strtod(t->args[2].bytes, &rest);
    struct request *request = emit_row(t, 1);
    request->value_bytes = (uint32_t)t->args[2].length;
    if (rest == t->args[2].bytes || *rest || !__builtin_isfinite(step))
        request->flags |= REQUEST_IF_PRESENT;
}

static void getrange(struct translation *t)
{
    int64_t index;
    if (arg_integer(t, 2, &index) && arg_integer(t, 3, &index))
        emit_row(t, 1);
}

/* Writing nothing, or past the largest size, still looks the key up. */
static void setrange(struct translation *t)
{
    int64_t offset;
    const int64_t length = (int64_t)t->args[3].length;
    if (!arg_integer(t, 2, &offset) || offset < 0)
        return;
    struct request *request = emit_row(t, 1);
    if (length > 0 && offset <= MAX_VALUE_BYTES - length)
        request->value_bytes = (uint32_t)(offset + length);
    else
        request->flags |= REQUEST_IF_PRESENT;
}

static bool is_bit_offset(int64_t bit)
{
    return bit >= 0 && bit / 8 < MAX_VALUE_BYTES;
}

static void one_bit(struct translation *t)
{
    int64_t bit;
    if (!arg_integer(t, 2, &bit) || !is_bit_offset(bit))
        return;
    if (t->command->op == OP_GET)
        emit_row(t, 1);
    else if (arg_is(t, 3, "0") || arg_is(t, 3, "1"))
        emit_row(t, 1)->value_bytes = (uint32_t)(bit / 8 + 1);
}

/* The last bit of a field given as a type, such as u8, and an offset in bits or #fields. */
static bool field_end(const struct translation *t, size_t arg, int64_t *bit)
{
    const struct key_name type = t->args[arg], offset = t->args[arg + 1];
    const bool in_fields = offset.bytes[0] == '#';
    int64_t width;
    if (!type.length || !text_integer((struct key_name){type.bytes + 1, type.length - 1}, &width) ||
        !text_integer((struct key_name){offset.bytes + in_fields, offset.length - in_fields},
                      bit) ||
        width < 1 || width > 64 || !is_bit_offset(*bit))
        return false;
    *bit = *bit * (in_fields ? width : 1) + width - 1;
    return is_bit_offset(*bit);
}

static void bitfield(struct translation *t)
{
    int64_t last_written = -1, bit;
    for (size_t i = 2; i < t->arg_count;) {
        const bool writes = arg_is(t, i, "SET") || arg_is(t, i, "INCRBY");
        const size_t words = writes ? 4 : arg_is(t, i, "GET") ? 3 : arg_is(t, i, "OVERFLOW") * 2u;
        if (!words || i + words > t->arg_count || (words > 2 && !field_end(t, i + 1, &bit)))
            return;
        if (writes && bit > last_written)
            last_written = bit;
        i += words;
    }
    if (last_written < 0)
        emit(t, OP_GET, 1);
    else
        emit_row(t, 1)->value_bytes = (uint32_t)(last_written / 8 + 1);
}

static void bitpos(struct translation *t)
{
    if (arg_is(t, 2, "0") || arg_is(t, 2, "1"))
        emit_row(t, 1);
}

static void bitop(struct translation *t)
{
    emit_store(t, 2, 3, t->arg_count - 3);
}

static void two_keys(struct translation *t)
{
    emit_row(t, 1);
    emit_row(t, 2);
}

static void pfadd(struct translation *t)
{
    emit_row(t, 1)->value_bytes = HYPERLOGLOG_BYTES;
}

static void pfmerge(struct translation *t)
{
    for (size_t i = 1; i < t->arg_count; i++)
        emit(t, OP_GET, i);
    pfadd(t);
}

const struct command string_commands[] = {
    {"GET", 2, first_key, .op = OP_GET},
    {"MGET", -2, every_key, .op = OP_GET},
    {"STRLEN", 2, first_key, .op = OP_GET},
    {"DIGEST", 2, first_key, .op = OP_GET},
    {"GETRANGE", 4, getrange, .op = OP_GET},
    {"SUBSTR", 4, getrange, .op = OP_GET},
    {"LCS", -3, two_keys, .op = OP_GET},
    {"GETEX", -2, getex, .op = OP_GETEX},
    {"GETDEL", 2, first_key, .op = OP_GETDEL},
    {"SET", -3, set, .op = OP_SET},
    {"SETNX", 3, key_and_value, OP_SET, .flags = REQUEST_IF_ABSENT},
    {"GETSET", 3, key_and_value, OP_SET, .flags = REQUEST_READS_OLD},
    {"SETEX", 4, setex, OP_SET, .traits = IN_SECONDS},
    {"PSETEX", 4, setex, .op = OP_SET},
    {"MSET", -3, mset, .op = OP_SET},
    {"MSETNX", -3, mset, OP_SET, .flags = REQUEST_GUARDED},
    {"MSETEX", -4, msetex, .op = OP_SET},
    {"DELEX", -2, first_key, OP_DEL, .traits = ESTIMATED},
    {"DELIFEQ", 3, first_key, OP_DEL, .traits = ESTIMATED},
    {"INCR", 2, increment, .op = OP_INCR},
    {"INCRBY", 3, increment, .op = OP_INCR},
    {"DECR", 2, increment, OP_INCR, .traits = NEGATES},
    {"DECRBY", 3, increment, OP_INCR, .traits = NEGATES},
    {"INCRBYFLOAT", 3, increment_by_float, .op = OP_INCR},
    {"APPEND", 3, key_and_value, .op = OP_APPEND},
    {"SETRANGE", 4, setrange, .op = OP_SETRANGE},
    {"GETBIT", 3, one_bit, .op = OP_GET},
    {"SETBIT", 4, one_bit, .op = OP_SETRANGE},
    {"BITCOUNT", -2, first_key, .op = OP_GET},
    {"BITPOS", -3, bitpos, .op = OP_GET},
    {"BITFIELD", -2, bitfield, .op = OP_SETRANGE},
    {"BITFIELD_RO", -2, first_key, .op = OP_GET},
    {"BITOP", -4, bitop, .traits = ESTIMATED},
    {"PFCOUNT", -2, every_key, .op = OP_GET},
    {"PFADD", -2, pfadd, OP_SETRANGE, .traits = ESTIMATED},
    {"PFMERGE", -2, pfmerge, OP_SETRANGE, .traits = ESTIMATED},
    {0},
};
