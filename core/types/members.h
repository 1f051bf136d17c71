/* The members of a hash, set or sorted set, and the server's own table of them once it has one.
 *
 * Members are numbered from 1 to value.count with no gaps, so removing one gives its number to the
 * last. Each is followed by a payload of the type's. The functions here charge the table and its
 * entries to the value. The type charges what a member itself takes: its string, or its share of a
 * listpack. Without a table they only keep the list, so a packed collection makes the same calls.
 */
#ifndef CORE_TYPES_MEMBERS_H
#define CORE_TYPES_MEMBERS_H

#include "core/types/allocations.h"

typedef uint32_t member_id; /* 0 is none */

struct member {
    uint64_t digest; /* or its number */
    member_id next;
    uint32_t length : 29, is_integer : 1;
    uint32_t has_entry : 1, array : 1; /* the table's */
};

/* A type's own struct starts with this one. */
struct members {
    struct value value;
    char *items;
    member_id *heads;           /* the simulator's own index, which a short list does without */
    struct member_table *table; /* NULL while packed */
    uint32_t capacity, head_mask, salt, item_bytes;
};

/* What a dict allocates for a member. Valkey's hashtable, from 8.1, ignores it. */
enum member_entries {
    ENTRIES_WITH_VALUES,
    ENTRIES_WITHOUT_VALUES, /* smaller, and the first to enter a bucket needs none */
};

/* `payload_bytes` is a multiple of 8. */
void members_init(struct node *node, struct members *members, const struct value_type *type,
                  uint32_t payload_bytes);
/* Frees the simulator's memory alone, for a value that is being destroyed. */
void members_release(struct allocator *allocator, struct members *members);
/* Makes `copy` a packed list of the same members and payloads, with nothing charged. */
void members_copy(struct node *node, struct members *copy, const struct members *members);

/* Until a member is next added or removed. */
static inline struct member *member_at(const struct members *members, member_id id)
{
    return (struct member *)(void *)(members->items + (size_t)(id - 1) * members->item_bytes);
}

static inline void *member_payload(const struct members *members, member_id id)
{
    return member_at(members, id) + 1;
}

static inline struct arg member_arg(const struct members *members, member_id id)
{
    const struct member *member = member_at(members, id);
    return (struct arg){
        .digest = member->digest, .length = member->length, .is_integer = member->is_integer};
}

struct sought_member {
    const struct members *members;
    uint64_t digest;
};

/* Fetches what finding each will need, so that they wait for memory together. */
void members_fetch(const struct sought_member *sought, size_t count);
/* Leaves the table alone. */
member_id members_peek(const struct members *members, const struct arg *name);
/* As dictFind, with its rehash step. */
member_id members_find(struct node *node, struct members *members, const struct arg *name);
/* As dictAddRaw: a step, then growth if it is due. A new member's payload is zeroed. */
member_id members_add(struct node *node, struct members *members, const struct arg *name,
                      bool *is_new);
/* Adds one that is known to be absent, with growth but no step. */
member_id members_append(struct node *node, struct members *members, const struct arg *name);
/* Removes it with no step, so dictDelete is members_find and then this. The table may shrink. The
 * member that was last, if it is another, is now `id`. */
void members_remove(struct node *node, struct members *members, member_id id);
/* As dictGetFairRandomKey, with its steps. There must be a member. */
member_id members_random(struct node *node, struct members *members);

/* Creates the table with `metadata_bytes` after its header, sizes it for `expected` members unless
 * that is 0, and adds those that there are one by one. */
void members_make_table(struct node *node, struct members *members, enum member_entries entries,
                        uint32_t metadata_bytes, uint64_t expected);
/* For a table that is part of another value, such as an index, and starts empty. */
void members_make_table_for(struct node *node, struct members *members, struct value *payer,
                            uint32_t metadata_bytes);
void members_drop_table(struct node *node, struct members *members);
/* These do nothing without a table. The first is dictExpand. */
void members_expand(struct node *node, struct members *members, uint64_t expected);
void members_set_metadata(struct node *node, struct members *members, uint32_t metadata_bytes);
/* Around the removal of many. Resuming shrinks the table if that is due. */
void members_pause_shrinking(struct members *members);
void members_resume_shrinking(struct node *node, struct members *members);
/* What cron does for a table of the server's own, and whether that is anything. */
void members_rehash(struct node *node, struct members *members, uint32_t steps);
bool members_are_rehashing(const struct members *members);
/* As dictScan: adds the members at a cursor to `met`, and returns the next cursor, 0 at the end. */
uint32_t members_scan(struct node *node, const struct members *members, uint32_t cursor,
                      struct id_list *met);

#endif
