/* What a key adds to used_memory: its name, its object, its place in the tables and its value. */
#ifndef CORE_KEYSPACE_FOOTPRINT_H
#define CORE_KEYSPACE_FOOTPRINT_H

#include "core/keyspace/arena.h"
#include "core/memory/ledger.h"
#include "core/settings/server.h"

enum { OBJECT_BYTES = 16, DICT_ENTRY_BYTES = 24, EMBEDDED_HEADER_BYTES = 20, MOST_EMBEDDED = 44 };

/* The allocations that a key may have. A link is its entry in the main or the expires table. */
enum key_part { PART_LINK, PART_DEADLINE_LINK, PART_NAME, PART_OBJECT, PART_STRING, KEY_PARTS };

enum { TABULATED_NAMES = 256, TABULATED_STRINGS = 4096 };

struct footprint {
    enum key_layout layout;
    enum slot_index slot_index;
    int64_t quantum;
    /* The rules below, worked out once for the usual lengths. */
    int64_t dict_entry_bytes;
    uint32_t plain_names; /* TABULATED_NAMES if names are allocated apart, or else 0 */
    uint32_t quick_names; /* the same, but 0 where the ledger itemises */
    uint16_t name_bytes[TABULATED_NAMES]; /* with the table entry */
    uint16_t object_bytes[TABULATED_STRINGS];
};

void footprint_init(struct footprint *model, enum key_layout layout, int64_t quantum);
/* For a cluster's primary. */
void footprint_index_slots(struct footprint *model, enum slot_index index);

int64_t string_object_bytes_of_any(const struct footprint *model, int64_t length);

/* A string with its object header: a value up to 7.4, or a command's argument in any version. */
static inline int64_t string_object_bytes(const struct footprint *model, int64_t length)
{
    return RARELY(length >= TABULATED_STRINGS) ? string_object_bytes_of_any(model, length)
                                               : model->object_bytes[length];
}

int64_t footprint_of_any(const struct footprint *model, const struct arena *arena, entry_id id);

/* The same allocation by allocation, as asked for and 0 for none, without a collection's own. */
void footprint_parts(const struct footprint *model, const struct arena *arena, entry_id id,
                     int64_t sizes[KEY_PARTS]);

/* A plain key is a string without a deadline, whose parts are apart and of the usual lengths. */
static ALWAYS_INLINE bool footprint_is_plain(const struct entry *entry, uint32_t names_below)
{
    return entry->kind == VALUE_STRING && entry->key_bytes < names_below &&
           !(entry->flags & (ENTRY_EXPIRES | ENTRY_APPENDED)) &&
           entry->value_bytes < TABULATED_STRINGS;
}

static ALWAYS_INLINE int64_t footprint_of_plain(const struct footprint *model,
                                                const struct entry *entry)
{
    return model->name_bytes[entry->key_bytes] + model->object_bytes[entry->value_bytes];
}

static ALWAYS_INLINE int64_t footprint_of(const struct footprint *model, const struct arena *arena,
                                          entry_id id)
{
    struct entry entry = arena->entries[id];
    const int64_t deadline = entry.flags & ENTRY_EXPIRES ? model->dict_entry_bytes : 0;
    entry.flags &= (uint8_t)~ENTRY_EXPIRES;
    return footprint_is_plain(&entry, model->plain_names)
               ? footprint_of_plain(model, &entry) + deadline
               : footprint_of_any(model, arena, id);
}

/* As sdsnewlen, and as sdsMakeRoomFor once the string is to be `length` long. */
struct string_buffer string_buffer_new(const struct footprint *model, int64_t length);
/* Before 7.2, a client's raw value forgets its slack if that is over a tenth of its length. */
struct string_buffer string_buffer_trimmed(const struct footprint *model, int64_t length);
struct string_buffer string_buffer_grown(const struct footprint *model, struct string_buffer buffer,
                                         int64_t length);
/* As OBJECT ENCODING. */
const char *footprint_encoding(const struct footprint *model, const struct arena *arena,
                               entry_id id);

#endif
