/* A large collection's own table, for the memory that it takes.
 *
 * It is the structure that holds the keyspace, and it resizes in the same way: a second array is
 * allocated, and each operation moves one bucket. But cron never helps it, and maxmemory never
 * refuses it. So a collection that stops being used in the middle of a rehash keeps both arrays for
 * good, which is common, since it takes about as many operations to move the buckets as it took to
 * fill them.
 *
 * Redis's dict chains entries from each bucket. Where entries have no values, the first member to
 * enter a bucket is pointed at directly and needs none. Valkey's hashtable has no entries: a bucket
 * is a cache line of seven slots, whose last becomes a link to a child bucket when it overflows. */
#include "core/types/members_table.h"

enum {
    EMPTY_VISITS_PER_STEP = 10,
    FAIR_SAMPLE = 15,
    VALUELESS_ENTRY_BYTES = 16,
    OLD_DICT_BYTES = 96,
    DICT_BYTES = 56,
    HASHTABLE_BYTES = 72,
};

struct member_array {
    uint32_t size, members;
    uint8_t *loads; /* of a hashtable's buckets */
};

struct member_table {
    struct value *payer;
    struct member_array arrays[2];
    uint32_t moved; /* buckets of the old array that are known to be empty */
    uint32_t metadata_bytes;
    bool newest; /* the array that takes new members; the other is being emptied, or absent */
    uint8_t entry_bytes;
    bool is_shrinking_paused;
};

static const struct table_rules *rules_of(const struct node *node)
{
    return node->server->tables;
}

static bool is_hashtable(const struct node *node)
{
    return rules_of(node)->bucket_slots > 1;
}

static bool is_rehashing(const struct member_table *table)
{
    return table->arrays[!table->newest].size != 0;
}

static int64_t header_bytes(const struct node *node, const struct member_table *table)
{
    const struct server *server = node->server;
    return table->metadata_bytes + (server_is_since(server, SINCE_VALKEY(901)) ? HASHTABLE_BYTES + 8
                                    : is_hashtable(node)                       ? HASHTABLE_BYTES
                                    : server_is_since(server, SINCE(700))      ? DICT_BYTES
                                                                               : OLD_DICT_BYTES);
}

void member_table_create(struct node *node, struct members *members, struct value *payer,
                         enum member_entries entries, uint32_t metadata_bytes)
{
    struct member_table *table = members->table = allocate_small(node->allocator, sizeof *table);
    table->payer = payer;
    table->metadata_bytes = metadata_bytes;
    table->entry_bytes = entries == ENTRIES_WITH_VALUES ? DICT_ENTRY_BYTES : VALUELESS_ENTRY_BYTES;
    value_allocate(node, members->table->payer, header_bytes(node, table));
}

void members_set_metadata(struct node *node, struct members *members, uint32_t metadata_bytes)
{
    if (!members->table)
        return;
    const int64_t before = header_bytes(node, members->table);
    members->table->metadata_bytes = metadata_bytes;
    value_reallocate(node, members->table->payer, before, header_bytes(node, members->table));
}

static void release_loads(struct allocator *allocator, const struct member_array *array)
{
    release_small(allocator, array->loads, array->loads ? array->size : 0);
}

void member_table_release(struct allocator *allocator, struct member_table *table)
{
    release_loads(allocator, &table->arrays[0]);
    release_loads(allocator, &table->arrays[1]);
    release_small(allocator, table, sizeof *table);
}

static void free_array(struct node *node, struct members *members, struct member_array *array)
{
    value_free(node, members->table->payer, (int64_t)array->size * rules_of(node)->bucket_bytes);
    release_loads(node->allocator, array);
    *array = (struct member_array){0};
}

/* A walk over one bucket's members. They are in the chains of the index that share its low bits. */
struct bucket_walk {
    uint32_t array, bucket, head;
    member_id next;
};

static struct bucket_walk walk_of(const struct members *members, uint32_t array, uint32_t hash)
{
    const uint32_t bucket = hash & (members->table->arrays[array].size - 1);
    const uint32_t head = bucket & members->head_mask;
    return (struct bucket_walk){array, bucket, head, members->heads[head]};
}

static struct member *walk_on(const struct members *members, struct bucket_walk *walk)
{
    const uint32_t size = members->table->arrays[walk->array].size;
    for (;; walk->next = members->heads[walk->head]) {
        while (walk->next) {
            struct member *member = member_at(members, walk->next);
            walk->next = member->next;
            if (member->array == walk->array &&
                (member_hash(members, member->digest) & (size - 1)) == walk->bucket)
                return member;
        }
        if ((walk->head += size) > members->head_mask)
            return NULL;
    }
}

/* What a hashtable's bucket allocates for one more, and so also frees on coming back to `load`. */
static int64_t child_bucket_bytes(const struct table_rules *rules, uint32_t load)
{
    return load >= rules->bucket_slots && (load - rules->bucket_slots) % rules->overflow_slots == 0
               ? rules->overflow_bytes
               : 0;
}

static uint8_t *load_of(const struct members *members, const struct member_array *array,
                        const struct member *member)
{
    return &array->loads[member_hash(members, member->digest) & (array->size - 1)];
}

/* A member that comes from the old array may bring an entry along. */
static void enter_bucket(struct node *node, struct members *members, struct member *member)
{
    struct member_table *table = members->table;
    struct member_array *array = &table->arrays[table->newest];
    bool needs_entry = !array->loads;
    if (array->loads) {
        value_allocate(node, members->table->payer,
                       child_bucket_bytes(rules_of(node), (*load_of(members, array, member))++));
    } else if (table->entry_bytes == VALUELESS_ENTRY_BYTES) {
        struct bucket_walk walk =
            walk_of(members, table->newest, member_hash(members, member->digest));
        needs_entry = walk_on(members, &walk);
    }
    if (needs_entry != member->has_entry)
        value_reallocate(node, members->table->payer, needs_entry ? 0 : table->entry_bytes,
                         needs_entry ? table->entry_bytes : 0);
    member->has_entry = needs_entry;
    member->array = table->newest;
    array->members++;
}

static void leave_bucket(struct node *node, struct members *members, const struct member *member)
{
    struct member_array *array = &members->table->arrays[member->array];
    if (array->loads)
        value_free(node, members->table->payer,
                   child_bucket_bytes(rules_of(node), --*load_of(members, array, member)));
    array->members--;
}

static void forget_member(struct node *node, struct members *members, const struct member *member)
{
    leave_bucket(node, members, member);
    if (member->has_entry)
        value_free(node, members->table->payer, members->table->entry_bytes);
}

void members_drop_table(struct node *node, struct members *members)
{
    struct member_table *table = members->table;
    for (member_id id = 1; id <= members->value.count; id++)
        forget_member(node, members, member_at(members, id));
    free_array(node, members, &table->arrays[0]);
    free_array(node, members, &table->arrays[1]);
    value_free(node, members->table->payer, header_bytes(node, table));
    member_table_release(node->allocator, table);
    members->table = NULL;
}

/* False if it was empty. */
static bool move_bucket(struct node *node, struct members *members, uint32_t hash)
{
    struct bucket_walk walk = walk_of(members, !members->table->newest, hash);
    bool has_moved = false;
    for (struct member *member; (member = walk_on(members, &walk)); has_moved = true) {
        leave_bucket(node, members, member);
        enter_bucket(node, members, member);
    }
    return has_moved;
}

/* While a child is saving, a dict rests unless its two sizes are far apart. */
static bool is_paused(const struct node *node, const struct member_table *table)
{
    const uint32_t a = table->arrays[0].size, b = table->arrays[1].size;
    return node->keys.space.forked &&
           (is_hashtable(node) || (a > b ? a / b : b / a) < rules_of(node)->fork_ratio);
}

/* Before Valkey 9.1 a hashtable takes a step for every bucket, even once the rest are empty. From
 * then it passes over empty ones as a dict does, but only when it is shrinking. */
static void rehash_step(struct node *node, struct members *members)
{
    struct member_table *table = members->table;
    struct member_array *old = &table->arrays[!table->newest];
    const bool plods = is_hashtable(node) && !server_is_since(node->server, SINCE_VALKEY(901));
    const bool skips_empty =
        !is_hashtable(node) || (!plods && old->size > table->arrays[table->newest].size);
    int visits = skips_empty ? EMPTY_VISITS_PER_STEP : 1;
    while (!move_bucket(node, members, table->moved++) && old->members && --visits)
        continue;
    if (plods ? table->moved == old->size : !old->members)
        free_array(node, members, old);
}

void members_rehash(struct node *node, struct members *members, uint32_t steps)
{
    while (steps-- && members_are_rehashing(members) && !is_paused(node, members->table))
        rehash_step(node, members);
}

bool members_are_rehashing(const struct members *members)
{
    return members->table && is_rehashing(members->table);
}

void member_table_fetch(const struct members *members)
{
    const struct member_table *table = members->table;
    for (uint32_t i = 0; is_rehashing(table) && i < 2; i++) {
        const uint32_t bucket = table->moved + i, old_size = table->arrays[!table->newest].size;
        members_fetch_chain(members, bucket);
        members_fetch_chain(members, bucket + old_size);
    }
}

void member_table_look(struct node *node, struct members *members, uint64_t digest)
{
    struct member_table *table = members->table;
    if (!is_rehashing(table) || is_paused(node, table))
        return;
    struct member_array *old = &table->arrays[!table->newest];
    if (!rules_of(node)->rehashes_own_bucket ||
        !move_bucket(node, members, member_hash(members, digest)))
        rehash_step(node, members);
    else if (!old->members)
        free_array(node, members, old);
}

void member_table_sample(struct node *node, struct members *members)
{
    members_rehash(
        node, members,
        is_hashtable(node) ? 1 : (uint32_t)least_of(FAIR_SAMPLE, (int64_t)members->value.count));
}

static uint32_t size_for(const struct table_rules *rules, uint64_t count)
{
    uint32_t size = rules->least_buckets;
    while ((uint64_t)size * 32 < count * rules->buckets_per_32_keys && size <= INT32_MAX)
        size *= 2;
    return size;
}

static void resize(struct node *node, struct members *members, uint64_t count)
{
    struct member_table *table = members->table;
    struct member_array *old = &table->arrays[table->newest];
    const uint32_t size = size_for(rules_of(node), count);
    if (is_rehashing(table) || size == old->size)
        return;
    table->newest = !table->newest;
    table->moved = 0;
    table->arrays[table->newest] = (struct member_array){
        .size = size, .loads = is_hashtable(node) ? allocate_small(node->allocator, size) : NULL};
    value_allocate(node, members->table->payer, (int64_t)size * rules_of(node)->bucket_bytes);
    if (!old->members)
        free_array(node, members, old);
}

/* Only the dicts of 7.4 and later refuse to "expand" to a smaller size. */
void members_expand(struct node *node, struct members *members, uint64_t expected)
{
    const struct member_table *table = members->table;
    if (table && expected >= members->value.count &&
        !(rules_of(node)->rehashes_own_bucket && expected <= table->arrays[table->newest].size))
        resize(node, members, expected);
}

static void grow_if_full(struct node *node, struct members *members)
{
    const struct table_rules *rules = rules_of(node);
    const struct member_table *table = members->table;
    const uint64_t slots = (uint64_t)table->arrays[table->newest].size * rules->bucket_slots;
    const uint64_t load =
        !node->keys.space.forked ? 1 : rules->fork_ratio + !rules->resizes_eagerly;
    if (members->value.count >= slots * load)
        resize(node, members, members->value.count + 1);
}

/* A dict grows before it knows whether the member is new. */
void member_table_look_to_add(struct node *node, struct members *members, uint64_t digest)
{
    member_table_look(node, members, digest);
    if (!is_hashtable(node))
        grow_if_full(node, members);
}

void member_table_insert(struct node *node, struct members *members, struct member *member)
{
    grow_if_full(node, members);
    if (node->keys.space.forked && is_hashtable(node) && is_rehashing(members->table))
        rehash_step(node, members);
    member->has_entry = false;
    enter_bucket(node, members, member);
}

static void shrink_if_sparse(struct node *node, struct members *members)
{
    const struct table_rules *rules = rules_of(node);
    const struct member_table *table = members->table;
    const uint64_t slots = (uint64_t)table->arrays[table->newest].size * rules->bucket_slots;
    const bool is_forked = node->keys.space.forked;
    const uint64_t load = members->value.count * 1000 * (is_forked ? rules->fork_ratio : 1);
    if (slots && !table->is_shrinking_paused &&
        (rules->resizes_eagerly ? load <= slots * rules->shrink_per_mille
                                : load < slots * rules->shrink_per_mille && !is_forked))
        resize(node, members, members->value.count);
}

void member_table_remove(struct node *node, struct members *members, const struct member *member)
{
    forget_member(node, members, member);
    shrink_if_sparse(node, members);
}

void members_pause_shrinking(struct members *members)
{
    if (members->table)
        members->table->is_shrinking_paused = true;
}

void members_resume_shrinking(struct node *node, struct members *members)
{
    if (!members->table || !members->table->is_shrinking_paused)
        return;
    members->table->is_shrinking_paused = false;
    shrink_if_sparse(node, members);
}

static void meet_bucket(struct node *node, const struct members *members, bool array,
                        uint32_t cursor, struct id_list *met)
{
    struct bucket_walk walk = walk_of(members, array, cursor);
    for (const struct member *member; (member = walk_on(members, &walk));)
        id_list_add(
            met, node->allocator,
            1 + (member_id)((size_t)((const char *)member - members->items) / members->item_bytes));
}

uint32_t members_scan(struct node *node, const struct members *members, uint32_t cursor,
                      struct id_list *met)
{
    const struct member_array *arrays = members->table->arrays;
    const bool large = arrays[1].size > arrays[0].size;
    const uint32_t small_size = arrays[!large].size, mask = arrays[large].size - 1;
    if (small_size)
        meet_bucket(node, members, !large, cursor, met);
    do {
        meet_bucket(node, members, large, cursor, met);
        cursor = reverse_increment(cursor, mask);
    } while (small_size && cursor & ((small_size - 1) ^ mask));
    return cursor;
}
