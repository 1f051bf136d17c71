/* Exact LRU and FIFO: one queue, in which a hit does or does not send a key to the back. */
#include "core/policies/queue.h"

static void add(struct keyspace *keyspace, entry_id id)
{
    queue_push(keyspace, 0, id);
}

static void touch(struct keyspace *keyspace, entry_id id)
{
    queue_move_to_back(keyspace, 0, id);
}

static void prepare_touch(const struct keyspace *keyspace, const entry_id *ids, size_t count)
{
    queue_prepare_moves(keyspace, 0, ids, count);
}

static entry_id take_victim(struct keyspace *keyspace)
{
    return queue_pop(keyspace, 0);
}

const struct order lru_order = {
    sizeof(struct queues),         add, touch, queue_remove, .take_victim = take_victim,
    .prepare_touch = prepare_touch};
const struct order fifo_order = {sizeof(struct queues), add, .remove = queue_remove,
                                 .take_victim = take_victim};
