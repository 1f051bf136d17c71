#include "core/command/values_ahead.h"

#include "core/types/members.h"

enum { KINDS_WITH_MEMBERS = 1 << VALUE_HASH | 1 << VALUE_SET | 1 << VALUE_ZSET };

struct group {
    const struct request *requests;
    const entry_offset *guesses;
    size_t count;
};

/* 0 is the group that is about to be served. */
static struct group group_ahead(const struct lookahead *ahead, const struct request *requests,
                                size_t distance)
{
    const size_t first = distance * LOOKAHEAD_GROUP;
    if (ahead->taken + first + LOOKAHEAD_GROUP > ahead->count)
        return (struct group){0};
    return (struct group){requests + first, ahead->guesses + ahead->taken + first, LOOKAHEAD_GROUP};
}

/* A mix of commands cannot be predicted, so each picks its address without a branch. */
static ALWAYS_INLINE void fetch_two_lines_if(bool is_wanted, const void *address,
                                             const void *cached)
{
    const char *start = pick_address(is_wanted, address, cached);
    prefetch(start);
    prefetch(start + CACHE_LINE_BYTES);
}

static void fetch_pointers(const struct arena *arena, struct group group)
{
    for (size_t i = 0; i < group.count; i++) {
        prefetch(&arena->details[id_of_offset(group.guesses[i])]);
        fetch_two_lines_if(group.requests[i].op == OP_COMMAND, group.requests[i].argv, arena);
    }
}

static void fetch_values(const struct arena *arena, struct group group)
{
    for (size_t i = 0; i < group.count; i++)
        fetch_two_lines_if(entry_has_value(entry_at(arena->entries, group.guesses[i])),
                           arena->details[id_of_offset(group.guesses[i])].value, arena);
}

static void fetch_members(const struct arena *arena, struct group group)
{
    struct sought_member sought[LOOKAHEAD_GROUP];
    uint8_t places[LOOKAHEAD_GROUP];
    size_t count = 0;
    for (size_t i = 0; i < group.count; i++) {
        const struct entry *entry = entry_at(arena->entries, group.guesses[i]);
        places[count] = (uint8_t)i;
        count += (KINDS_WITH_MEMBERS >> entry->kind & 1U) & (entry->flags != 0) &
                 (group.requests[i].op == OP_COMMAND);
    }
    for (size_t i = 0; i < count; i++) {
        const entry_id id = id_of_offset(group.guesses[places[i]]);
        const struct argv *argv = group.requests[places[i]].argv;
        /* Where most commands of each type have their member. */
        const size_t at = pick_if_equal(arena->entries[id].kind, VALUE_ZSET, argv->count - 1,
                                        (uint64_t)least_of(2, argv->count - 1));
        sought[i] = (struct sought_member){(const struct members *)arena->details[id].value,
                                           argv->args[at].digest};
    }
    members_fetch(sought, count);
}

NEVER_INLINE void values_fetch_ahead(const struct node *node, const struct request *requests)
{
    const struct arena *arena = &node->keys.space.arena;
    fetch_pointers(arena, group_ahead(&node->lookahead, requests, 2));
    fetch_values(arena, group_ahead(&node->lookahead, requests, 1));
    fetch_members(arena, group_ahead(&node->lookahead, requests, 0));
}
