#include "core/policies/queue.h"

enum { SCOUTED = 48 };

ALWAYS_INLINE int64_t weight_capacity(const struct keyspace *keyspace)
{
    const struct table_space *space = &keyspace->space;
    if (keyspace->settings.max_keys)
        return keyspace->settings.max_keys;
    const int64_t overhead = space->used_bytes - keyspace->dataset_bytes;
    return space->limit_bytes > overhead ? space->limit_bytes - overhead : keyspace->dataset_bytes;
}

static NEVER_INLINE void weigh(struct keyspace *keyspace, entry_id id, int64_t sign)
{
    queue_reweigh(keyspace, id, sign * key_bytes_used(keyspace, id));
}

ALWAYS_INLINE void queue_push(struct keyspace *keyspace, uint8_t index, entry_id id)
{
    struct entry *entry = key_entry(keyspace, id);
    struct ring *ring = &keyspace->queues[index].ring;
    entry->queue = index;
    ring->count++;
    if (keyspace->weighs_bytes)
        weigh(keyspace, id, 1);
    ring_enter(ring, entry, id);
}

ALWAYS_INLINE void queue_remove(struct keyspace *keyspace, entry_id id)
{
    const struct entry *entry = key_entry(keyspace, id);
    struct ring *ring = &keyspace->queues[entry->queue].ring;
    ring_leave(ring, entry);
    ring->count--;
    if (keyspace->weighs_bytes)
        weigh(keyspace, id, -1);
}

void queue_reweigh(struct keyspace *keyspace, entry_id id, int64_t change)
{
    keyspace->queues[key_entry(keyspace, id)->queue].bytes += change;
}

static ALWAYS_INLINE uint64_t name_of(const struct keyspace *keyspace, entry_id id)
{
    return history_record(key_entry(keyspace, id)->db, key_entry(keyspace, id)->key);
}

ALWAYS_INLINE void queue_remember(struct keyspace *keyspace, uint8_t index, entry_id id)
{
    ghosts_add(queue_ghosts(keyspace, index), &keyspace->order_allocator, name_of(keyspace, id),
               key_weight(keyspace, id));
}

static inline const entry_id *bucket_of(const struct keyspace *keyspace, entry_id id)
{
    const struct entry *entry = key_entry(keyspace, id);
    const struct bucket_array *array = &keyspace->databases[entry->db].main.arrays[0];
    return &array->heads[table_hash(&keyspace->space, entry->key) & array->mask];
}

/* Fetches what removing the next keys will need. Each pass needs what the one before it fetched. */
static NEVER_INLINE void scout(const struct keyspace *keyspace, struct queue *queue)
{
    struct ring *ring = &queue->ring;
    entry_id ids[SCOUTED];
    const entry_id *buckets[SCOUTED];
    const uint32_t count = ring->count < SCOUTED ? ring->count : SCOUTED;
    uint32_t position = ring->front;
    for (uint32_t i = 0; i < count; i++, position++) {
        position = ring_next(ring, position);
        ids[i] = *ring_id(ring, position);
        prefetch(key_entry(keyspace, ids[i]));
        prefetch(&keyspace->space.arena.created_s[ids[i]]);
    }
    ring->scouted = position;
    for (uint32_t i = 0; i < count; i++)
        prefetch(buckets[i] = bucket_of(keyspace, ids[i]));
    for (uint32_t i = 0; i < count; i++)
        prefetch(key_entry(keyspace, *buckets[i]));
    for (uint32_t i = 0; i < count; i++)
        prefetch(key_entry(keyspace, key_entry(keyspace, *buckets[i])->next));
    if (queue->ghosts.count) {
        uint64_t names[SCOUTED];
        for (uint32_t i = 0; i < count; i++)
            names[i] = name_of(keyspace, ids[i]);
        ghosts_fetch_buckets(&queue->ghosts, names, count);
    }
}

entry_id queue_front(const struct keyspace *keyspace, uint8_t index)
{
    const struct ring *ring = &keyspace->queues[index].ring;
    return *ring_id(ring, ring_next(ring, ring->front));
}

ALWAYS_INLINE entry_id queue_pop(struct keyspace *keyspace, uint8_t index)
{
    struct ring *ring = &keyspace->queues[index].ring;
    const uint32_t position = ring_next(ring, ring->front);
    const entry_id id = *ring_id(ring, position);
    ring->front = position + 1;
    ring->count--;
    if (RARELY((int32_t)(position - ring->scouted) >= 0))
        scout(keyspace, &keyspace->queues[index]);
    if (keyspace->weighs_bytes)
        weigh(keyspace, id, -1);
    return id;
}
