/* Two policies that keep every key ranked in a heap.
 *
 * Exact LFU evicts the key with the fewest uses since it entered, and among equals the least
 * recently used. Belady's rule evicts the key whose next read is farthest away, which no policy can
 * beat when keys are of one size and never expire. */
#include "core/keys.h"

struct ranking {
    struct heap heap;
    uint64_t uses;
};

static void rank(struct keyspace *keyspace, entry_id id, uint32_t rank_of_key)
{
    struct ranking *ranking = keyspace->order_state;
    heap_put(&ranking->heap, &keyspace->order_allocator,
             (struct heap_node){ranking->uses++, rank_of_key, id});
}

static void remove_key(struct keyspace *keyspace, entry_id id)
{
    heap_remove(&((struct ranking *)keyspace->order_state)->heap, id);
}

static entry_id take_victim(struct keyspace *keyspace)
{
    const entry_id id = heap_first(&((struct ranking *)keyspace->order_state)->heap)->id;
    remove_key(keyspace, id);
    return id;
}

static void count_first_use(struct keyspace *keyspace, entry_id id)
{
    rank(keyspace, id, key_entry(keyspace, id)->usage = 1);
}

static void count_use(struct keyspace *keyspace, entry_id id)
{
    uint32_t *uses = &key_entry(keyspace, id)->usage;
    *uses += *uses < UINT32_MAX;
    rank(keyspace, id, *uses);
}

const struct order lfu_order = {sizeof(struct ranking), count_first_use, count_use, remove_key,
                                .take_victim = take_victim};

/* A next use of 0 is never, and so ranks first. So does a key that no request has just named. */
static void foresee(struct keyspace *keyspace, entry_id id)
{
    const struct request *request = keyspace->request;
    const bool named = request && request->key == key_entry(keyspace, id)->key;
    rank(keyspace, id, named ? -request->next_use : 0);
}

const struct order belady_order = {
    sizeof(struct ranking), foresee, foresee, remove_key, .take_victim = take_victim,
    .needs_future = true};
