/* The simulator's list of a collection's members: an array without gaps, so that walking it and
 * drawing from it are cheap, and an index of chains once it is too long to search. The index has
 * the hash that the server's table goes by, which is how members_table.c finds a bucket's members
 * without keeping chains of its own. */
#include "core/types/members_table.h"

#include <string.h>

enum { MOST_UNINDEXED = 16, LEAST_CAPACITY = 4, DOUBLES_BELOW = 64, LONGEST_NAME = (1 << 29) - 1 };

void members_init(struct node *node, struct members *members, const struct value_type *type,
                  uint32_t payload_bytes)
{
    *members = (struct members){.value.type = type,
                                .salt = (uint32_t)random_next(&node->keys.sampling.random),
                                .item_bytes = (uint32_t)sizeof(struct member) + payload_bytes};
}

static size_t items_bytes(struct allocator *allocator, uint64_t count, uint32_t item_bytes)
{
    if (count * item_bytes > SIZE_MAX / 2 || count > INT32_MAX)
        allocator_give_up(allocator);
    return (size_t)count * item_bytes;
}

static size_t index_bytes(const struct members *members)
{
    return members->heads ? ((size_t)members->head_mask + 1) * sizeof(member_id) : 0;
}

void members_release(struct allocator *allocator, struct members *members)
{
    release_small(allocator, members->items, (size_t)members->capacity * members->item_bytes);
    release_small(allocator, members->heads, index_bytes(members));
    if (members->table)
        member_table_release(allocator, members->table);
}

static member_id *head_of(const struct members *members, uint64_t digest)
{
    return &members->heads[member_hash(members, digest) & members->head_mask];
}

static void link_member(struct members *members, member_id id)
{
    struct member *member = member_at(members, id);
    member_id *head = head_of(members, member->digest);
    member->next = *head;
    *head = id;
}

static member_id *link_to(const struct members *members, member_id id)
{
    member_id *link = head_of(members, member_at(members, id)->digest);
    while (*link != id)
        link = &member_at(members, *link)->next;
    return link;
}

static void build_index(struct node *node, struct members *members, uint64_t expected)
{
    uint32_t size = MOST_UNINDEXED;
    while (size < expected)
        size *= 2;
    release_small(node->allocator, members->heads, index_bytes(members));
    members->heads = allocate_small(node->allocator, size * sizeof(member_id));
    members->head_mask = size - 1;
    for (member_id id = 1; id <= members->value.count; id++)
        link_member(members, id);
}

static void set_capacity(struct node *node, struct members *members, uint64_t capacity)
{
    members->items = resize_small(node->allocator, members->items,
                                  (size_t)members->capacity * members->item_bytes,
                                  items_bytes(node->allocator, capacity, members->item_bytes));
    members->capacity = (uint32_t)capacity;
}

void members_copy(struct node *node, struct members *copy, const struct members *members)
{
    const uint64_t count = members->value.count;
    members_init(node, copy, members->value.type,
                 members->item_bytes - (uint32_t)sizeof(struct member));
    if (!count)
        return;
    set_capacity(node, copy, count);
    memcpy(copy->items, members->items, (size_t)count * members->item_bytes);
    copy->value.count = count;
    if (count > MOST_UNINDEXED)
        build_index(node, copy, count);
}

static bool is_named(const struct member *member, const struct arg *name)
{
    return member->digest == name->digest && member->length == least_of(name->length, LONGEST_NAME);
}

member_id members_peek(const struct members *members, const struct arg *name)
{
    member_id id;
    if (members->heads)
        for (id = *head_of(members, name->digest); id && !is_named(member_at(members, id), name);)
            id = member_at(members, id)->next;
    else
        for (id = (member_id)members->value.count; id && !is_named(member_at(members, id), name);)
            id--;
    return id;
}

void members_fetch(const struct sought_member *sought, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct members *members = sought[i].members;
        prefetch(members->value.holdings);
        if (members->heads) {
            prefetch(members->table);
            prefetch(head_of(members, sought[i].digest));
        } else {
            for (size_t at = 0; at < members->value.count * members->item_bytes;
                 at += CACHE_LINE_BYTES)
                prefetch(members->items + at);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const struct members *members = sought[i].members;
        if (members->heads)
            members_fetch_chain(members, member_hash(members, sought[i].digest));
        if (members->table)
            member_table_fetch(members);
    }
}

member_id members_find(struct node *node, struct members *members, const struct arg *name)
{
    if (members->table)
        member_table_look(node, members, name->digest);
    return members_peek(members, name);
}

member_id members_append(struct node *node, struct members *members, const struct arg *name)
{
    const member_id id = (member_id)members->value.count + 1;
    const uint64_t capacity = members->capacity;
    if (id > capacity)
        set_capacity(node, members,
                     capacity < LEAST_CAPACITY  ? LEAST_CAPACITY
                     : capacity < DOUBLES_BELOW ? 2 * capacity
                                                : capacity + capacity / 4);
    if (id > (members->heads ? members->head_mask + 1 : MOST_UNINDEXED))
        build_index(node, members, id);
    struct member *member = memset(member_at(members, id), 0, members->item_bytes);
    member->digest = name->digest;
    member->length = (uint32_t)least_of(name->length, LONGEST_NAME) & LONGEST_NAME;
    member->is_integer = name->is_integer;
    if (members->table)
        member_table_insert(node, members, member);
    members->value.count++;
    if (members->heads)
        link_member(members, id);
    return id;
}

member_id members_add(struct node *node, struct members *members, const struct arg *name,
                      bool *is_new)
{
    if (members->table)
        member_table_look_to_add(node, members, name->digest);
    const member_id id = members_peek(members, name);
    *is_new = !id;
    return id ? id : members_append(node, members, name);
}

void members_remove(struct node *node, struct members *members, member_id id)
{
    const struct member removed = *member_at(members, id);
    const member_id last = (member_id)members->value.count--;
    if (members->heads) {
        *link_to(members, id) = removed.next;
        if (id != last)
            *link_to(members, last) = id;
    }
    memmove(member_at(members, id), member_at(members, last), members->item_bytes);
    if (members->table)
        member_table_remove(node, members, &removed);
    if (members->capacity >= DOUBLES_BELOW && last < members->capacity / 4) {
        set_capacity(node, members, members->capacity / 2);
        build_index(node, members, members->capacity / 2);
    }
}

member_id members_random(struct node *node, struct members *members)
{
    if (members->table)
        member_table_sample(node, members);
    return 1 + (member_id)random_below(&node->keys.sampling.random, members->value.count);
}

void members_make_table(struct node *node, struct members *members, enum member_entries entries,
                        uint32_t metadata_bytes, uint64_t expected)
{
    const uint64_t count = members->value.count;
    members->value.count = 0;
    build_index(node, members, count);
    member_table_create(node, members, &members->value, entries, metadata_bytes);
    if (expected)
        members_expand(node, members, expected);
    for (member_id id = 1; id <= count; id++) {
        member_table_look_to_add(node, members, member_at(members, id)->digest);
        member_table_insert(node, members, member_at(members, id));
        members->value.count++;
        link_member(members, id);
    }
}

void members_make_table_for(struct node *node, struct members *members, struct value *payer,
                            uint32_t metadata_bytes)
{
    build_index(node, members, 0);
    member_table_create(node, members, payer, ENTRIES_WITH_VALUES, metadata_bytes);
}
