/* What members.c asks of the server's table. Types use members.h. */
#ifndef CORE_TYPES_MEMBERS_TABLE_H
#define CORE_TYPES_MEMBERS_TABLE_H

#include "core/types/members.h"

static inline uint32_t member_hash(const struct members *members, uint64_t digest)
{
    return (uint32_t)mix64(digest + members->salt);
}

static inline void members_fetch_chain(const struct members *members, uint32_t hash)
{
    prefetch(member_at(members, (member_id)most_of(1, members->heads[hash & members->head_mask])));
}

/* Fetches the members that the next rehash step would move. */
void member_table_fetch(const struct members *members);
void member_table_create(struct node *node, struct members *members, struct value *payer,
                         enum member_entries entries, uint32_t metadata_bytes);
void member_table_release(struct allocator *allocator, struct member_table *table);
/* The rehashing that goes with a lookup, with an attempt to add, and with a random pick. */
void member_table_look(struct node *node, struct members *members, uint64_t digest);
void member_table_look_to_add(struct node *node, struct members *members, uint64_t digest);
void member_table_sample(struct node *node, struct members *members);
/* For a member that is not yet in the index, and one that has left it. */
void member_table_insert(struct node *node, struct members *members, struct member *member);
void member_table_remove(struct node *node, struct members *members, const struct member *member);

#endif
