/* Queues of keys for the exact policies.
 *
 * A queue is a ring of ids, and a key's `usage` is its position. Leaving from the middle only sets
 * a bit, and the ring is packed when it fills. Unlike a linked list, this touches no other key on a
 * hit, and shows the coming victims early enough to fetch them. */
#ifndef CORE_POLICIES_QUEUE_H
#define CORE_POLICIES_QUEUE_H

#include "core/keys.h"

enum { MOST_QUEUES = 3 };

struct queue {
    entry_id *ids;
    uint64_t *gone;       /* a bit for each place in the ring, set when its key leaves */
    uint32_t mask;        /* the ring's size, less one; 0 while it has none */
    uint32_t front, back; /* positions count up for ever, and wrap with their type */
    uint32_t count;
    int64_t weight;
    uint32_t scouted; /* keys before this position have been fetched for their removal */
};

/* The order state of every policy built on queues begins with this. */
struct queues {
    struct queue queue[MOST_QUEUES];
};

static inline struct queue *queue_at(const struct keyspace *keyspace, uint8_t index)
{
    return &((struct queues *)keyspace->order_state)->queue[index];
}

/* Keys weigh 1 under max-keys, and their bytes otherwise. */
static inline int64_t key_weight(const struct keyspace *keyspace, entry_id id)
{
    return keyspace->settings.max_keys ? 1 : key_bytes_used(keyspace, id);
}

/* The weight that the cache can hold. */
int64_t weight_capacity(const struct keyspace *keyspace);

void queue_push(struct keyspace *keyspace, uint8_t index, entry_id id);
void queue_move_to_back(struct keyspace *keyspace, uint8_t index, entry_id id);
/* Fetches what moving these keys will need, if they are in this queue. */
void queue_prepare_moves(const struct keyspace *keyspace, uint8_t index, const entry_id *ids,
                         size_t count);
/* These two need a queue with keys. */
entry_id queue_front(const struct keyspace *keyspace, uint8_t index);
entry_id queue_pop(struct keyspace *keyspace, uint8_t index);

/* These two suit a struct order as they are. */
void queue_remove(struct keyspace *keyspace, entry_id id);
void queue_reweigh(struct keyspace *keyspace, entry_id id, int64_t change);

#endif
