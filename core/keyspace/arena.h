/* Keys live in one array and are named by their place in it. What every request needs is in half a
 * cache line; the rest is in parallel arrays that exist only once something needs them. */
#ifndef CORE_KEYSPACE_ARENA_H
#define CORE_KEYSPACE_ARENA_H

#include "core/base/allocator.h"
#include "core/base/hints.h"
#include "core/memory/value.h"

#include <stdbool.h>

/* 0 is no entry. Its slot exists and links to itself, so that chains can be walked past the end. */
typedef uint32_t entry_id;

/* An entry's distance from the first, in bytes: a shift less at each link of a chain. */
typedef size_t entry_offset;

enum entry_flag {
    ENTRY_STORED = 1 << 0,
    ENTRY_EXPIRES = 1 << 1,
    /* What a string's detail holds: at most one of these four. */
    ENTRY_APPENDED = 1 << 2,
    ENTRY_DIGEST = 1 << 3,
    ENTRY_INTEGER = 1 << 4,
    ENTRY_REAL = 1 << 5,
    ENTRY_DETAILS = ENTRY_APPENDED | ENTRY_DIGEST | ENTRY_INTEGER | ENTRY_REAL,
    ENTRY_HAD_DEADLINE = 1 << 6,  /* an object that held one keeps the room */
    ENTRY_NOTED_EXPIRED = 1 << 7, /* in the history, instead of evicted */
};

struct entry {
    uint64_t key;
    entry_id next;  /* in the main table's chain, or in the free list */
    uint32_t usage; /* Redis's 24-bit LRU or LFU field, or a reference policy's own number */
    float used_s;   /* the true time of last use, for metrics only */
    uint32_t value_bytes;
    uint16_t key_bytes;
    uint8_t db;
    uint8_t class_id;
    uint8_t kind;  /* enum value_kind */
    uint8_t flags; /* enum entry_flag */
    uint8_t queue; /* these two belong to the reference policies */
    uint8_t hits;
};

static inline entry_offset offset_of_id(entry_id id)
{
    return id * sizeof(struct entry);
}

static inline entry_id id_of_offset(entry_offset offset)
{
    return (entry_id)(offset / sizeof(struct entry));
}

static inline struct entry *entry_at(const struct entry *entries, entry_offset offset)
{
    return (struct entry *)((const char *)entries + offset);
}

struct __attribute__((packed, aligned(4))) deadline {
    int64_t unix_ms;
    entry_id next; /* in the expires table's chain */
};

/* An sds string that has an allocation of its own. */
struct string_buffer {
    uint32_t bytes;    /* allocated */
    uint32_t capacity; /* how long the string can get in it */
};

union value_detail {
    struct string_buffer buffer; /* of a string that has been changed in place */
    uint64_t digest;             /* these three tell a string's content, where the input gave it */
    int64_t integer;
    double real;
    struct value *value;
};

struct arena {
    struct entry *entries;
    float *created_s;
    struct deadline *deadlines;
    union value_detail *details;
    entry_id free_list;
    uint32_t high_water; /* ids below it have been used */
    uint32_t capacity;
    struct allocator *allocator;
};

void arena_init(struct arena *arena, struct allocator *allocator);
void arena_grow(struct arena *arena);
struct deadline *arena_deadline(struct arena *arena, entry_id id);
union value_detail *arena_detail(struct arena *arena, entry_id id);

/* A key's link in a chain of the main table or of the expires table. */
static inline entry_id *arena_link(const struct arena *arena, bool of_deadlines, entry_id id)
{
    return of_deadlines ? &arena->deadlines[id].next : &arena->entries[id].next;
}

/* May move every array. */
static inline entry_id arena_take(struct arena *arena)
{
    const entry_id reused = arena->free_list;
    if (reused) {
        arena->free_list = arena->entries[reused].next;
        prefetch(&arena->entries[arena->free_list]);
        if (arena->deadlines) {
            prefetch(&arena->deadlines[arena->free_list]);
            prefetch(&arena->created_s[arena->free_list]);
        }
        return reused;
    }
    if (RARELY(arena->high_water == arena->capacity))
        arena_grow(arena);
    return arena->high_water++;
}

static inline void arena_give_back(struct arena *arena, entry_id id)
{
    arena->entries[id].flags = 0;
    arena->entries[id].next = arena->free_list;
    arena->free_list = id;
}

/* The stored entry after `id`, or 0: for (id = 0; (id = arena_next(arena, id));) */
static inline entry_id arena_next(const struct arena *arena, entry_id id)
{
    while (++id < arena->high_water)
        if (arena->entries[id].flags)
            return id;
    return 0;
}

/* Whether its detail is a struct value. */
static inline bool entry_has_value(const struct entry *entry)
{
    return entry->kind >= VALUE_HYPERLOGLOG;
}

static inline bool entry_is_collection(const struct entry *entry)
{
    return entry->kind >= VALUE_HASH;
}

/* A growable list of ids, reused between calls. */
struct id_list {
    entry_id *ids;
    uint32_t count, capacity;
};

void id_list_reserve(struct id_list *list, struct allocator *allocator, uint32_t capacity);

static inline void id_list_add(struct id_list *list, struct allocator *allocator, entry_id id)
{
    if (RARELY(list->count == list->capacity))
        id_list_reserve(list, allocator, 2 * list->count + 64);
    list->ids[list->count++] = id;
}

#endif
