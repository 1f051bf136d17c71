/* Bitmaps are strings that grow to hold their highest bit. No answer that matters here depends on
 * which bits are set. */
#include "core/types/plain.h"
#include "core/types/string.h"

static bool is_bit_offset(int64_t bit)
{
    return bit >= 0 && bit / 8 < MAX_VALUE_BYTES;
}

static bool is_bit(const struct arg *arg)
{
    return arg->is_integer && (arg->number == 0 || arg->number == 1);
}

static void one_bit(struct call *call)
{
    int64_t bit;
    if (!arg_integer(&call->args[2], &bit) || !is_bit_offset(bit))
        return;
    if (call->count == 3)
        call_lookup(call, 1, LOOK_TO_READ);
    else if (is_bit(&call->args[3]))
        string_lengthen(call, bit / 8 + 1);
}

/* The last bit of a field given as a type, such as u8, and an offset in bits or in #fields. */
static bool field_end(const struct arg *type, int64_t *bit)
{
    const struct arg *offset = type + 1;
    const bool in_fields = offset->bytes && offset->bytes[0] == '#';
    int64_t width;
    if (!type->bytes || !type->length || !text_integer(type->bytes + 1, type->length - 1, &width) ||
        !(in_fields ? text_integer(offset->bytes + 1, offset->length - 1, bit)
                    : arg_integer(offset, bit)) ||
        width < 1 || width > (type->bytes[0] == 'i' ? 64 : 63) || !is_bit_offset(*bit))
        return false;
    *bit = *bit * (in_fields ? width : 1) + width - 1;
    return is_bit_offset(*bit);
}

static void bitfield(struct call *call)
{
    int64_t last_written = -1, bit = 0;
    for (uint32_t at = 2; at < call->count;) {
        const struct arg *arg = &call->args[at];
        const bool writes = arg_is(arg, "SET") || arg_is(arg, "INCRBY");
        const uint32_t words = writes ? 4 : arg_is(arg, "GET") ? 3 : arg_is(arg, "OVERFLOW") * 2U;
        if (!words || at + words > call->count || (words > 2 && !field_end(arg + 1, &bit)) ||
            (writes && !arg[3].is_integer))
            return;
        last_written = writes ? most_of(last_written, bit) : last_written;
        at += words;
    }
    if (last_written < 0)
        call_lookup(call, 1, LOOK_TO_READ);
    else if (call->command->traits & WRITES)
        string_lengthen(call, last_written / 8 + 1);
}

/* BITCOUNT and BITPOS, whose range starts at argument `variant`. It is checked before the lookup
 * from 7.4. */
static void read_range(struct call *call)
{
    const uint32_t first = (uint32_t)call->command->variant, given = call->count - first;
    const struct arg *range = call->args + first;
    const bool is_sound = given <= 3 && (given != 1 || first == 3) &&
                          (given < 1 || range[0].is_integer) &&
                          (given < 2 || range[1].is_integer) &&
                          (given < 3 || arg_is(&range[2], "BIT") || arg_is(&range[2], "BYTE"));
    const bool takes_start_alone =
        node_is_since(call->node, SINCE_VALKEY(800)) && given == 1 && range[0].is_integer;
    if ((first == 2 || is_bit(&call->args[2])) &&
        (is_sound || takes_start_alone || !node_is_since(call->node, SINCE_BOTH(704, 800))))
        call_lookup(call, 1, LOOK_TO_READ);
}

/* The result is as long as the longest source. */
static void bitop(struct call *call)
{
    struct node *node = call->node;
    if (arg_is(&call->args[1], "NOT") && call->count != 4)
        return;
    int64_t length = 0;
    for (uint32_t at = 3; at < call->count; at++) {
        const entry_id id = call_lookup(call, at, LOOK_TO_READ);
        const struct entry *entry = key_entry(node, id);
        if (entry_is_collection(entry))
            return;
        length = most_of(length,
                         entry_has_value(entry) ? key_value(node, id)->bytes : entry->value_bytes);
    }
    if (!length) {
        call_store(call, 2, NULL);
        return;
    }
    const entry_id old = call_lookup(call, 2, LOOK_TO_WRITE);
    const struct target target = target_of(node, &call->key);
    call->key.value_bytes = (uint32_t)length;
    const entry_id id = plain_store(&target, old);
    if (id)
        plain_make_raw(node, id);
}

const struct redis_command bitmap_commands[] = {
    {"GETBIT", 3, ONE_KEY, READS, .run = one_bit},
    {"SETBIT", 4, ONE_KEY, GROWS, .run = one_bit},
    {"BITCOUNT", -2, ONE_KEY, READS, .run = read_range, 2},
    {"BITPOS", -3, ONE_KEY, READS, .run = read_range, 3},
    {"BITFIELD", -2, ONE_KEY, GROWS, .run = bitfield},
    {"BITFIELD_RO", -2, ONE_KEY, READS, FROM(600), .run = bitfield},
    {"BITOP", -4, KEYS(2, -1), GROWS | READS | STORES, .run = bitop},
    {0},
};
