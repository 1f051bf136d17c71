#include "core/policies/queue.h"

enum { WORD_BITS = 64, ROOMY_BELOW = 1 << 21, PACK_AHEAD = 32 };

int64_t weight_capacity(const struct keyspace *keyspace)
{
    const struct table_space *space = &keyspace->space;
    if (keyspace->settings.max_keys)
        return keyspace->settings.max_keys;
    const int64_t overhead = space->used_bytes - keyspace->dataset_bytes;
    return space->limit_bytes > overhead ? space->limit_bytes - overhead : keyspace->dataset_bytes;
}

static inline uint64_t *word_of(const struct queue *queue, uint32_t position)
{
    return &queue->present[(position & (queue->capacity - 1)) / WORD_BITS];
}

static inline uint64_t bit_of(uint32_t position)
{
    return UINT64_C(1) << position % WORD_BITS;
}

static inline entry_id *id_at(const struct queue *queue, uint32_t position)
{
    return &queue->ids[position & (queue->capacity - 1)];
}

/* There must be a key at or after `position`. */
static inline uint32_t next_present(const struct queue *queue, uint32_t position)
{
    uint64_t bits = *word_of(queue, position) >> position % WORD_BITS;
    while (!bits) {
        position = (position | (WORD_BITS - 1)) + 1;
        bits = *word_of(queue, position);
    }
    return position + (uint32_t)__builtin_ctzll(bits);
}

/* Closes the gaps, in a larger ring if there are too few to last long. */
static void make_room(struct keyspace *keyspace, struct queue *queue)
{
    const struct queue old = *queue;
    const uint64_t crowded = old.capacity < ROOMY_BELOW ? old.capacity / 5 : old.capacity / 5 * 3;
    const bool grows = old.count >= crowded;
    if (grows) {
        queue->capacity = old.capacity ? 2 * old.capacity : WORD_BITS;
        queue->ids = allocate(&keyspace->order_allocator, queue->capacity, sizeof *queue->ids);
        queue->present = allocate(&keyspace->order_allocator, queue->capacity / WORD_BITS,
                                  sizeof *queue->present);
    }
    uint32_t from = old.front, to = old.front;
    for (uint32_t left = old.count; left; left--, from++, to++) {
        from = next_present(&old, from);
        __builtin_prefetch(key_entry(keyspace, *id_at(&old, from + PACK_AHEAD)));
        const entry_id id = *id_at(&old, from);
        *word_of(&old, from) &= ~bit_of(from);
        *word_of(queue, to) |= bit_of(to);
        *id_at(queue, to) = id;
        key_entry(keyspace, id)->usage = to;
    }
    queue->back = to;
    queue->scout = old.front;
    queue->lead = 0;
    if (grows) {
        release(&keyspace->order_allocator, old.ids);
        release(&keyspace->order_allocator, old.present);
    }
}

static ALWAYS_INLINE void enter(struct keyspace *keyspace, struct queue *queue, entry_id id)
{
    if (RARELY(queue->back - queue->front == queue->capacity))
        make_room(keyspace, queue);
    const uint32_t position = queue->back++;
    queue->count++;
    *word_of(queue, position) |= bit_of(position);
    *id_at(queue, position) = id;
    key_entry(keyspace, id)->usage = position;
}

static ALWAYS_INLINE void leave(struct queue *queue, uint32_t position)
{
    queue->lead -= position - queue->front < queue->scout - queue->front;
    queue->count--;
    *word_of(queue, position) &= ~bit_of(position);
}

void queue_push(struct keyspace *keyspace, uint8_t index, entry_id id)
{
    struct queue *queue = queue_at(keyspace, index);
    key_entry(keyspace, id)->queue = index;
    queue->weight += key_weight(keyspace, id);
    enter(keyspace, queue, id);
}

void queue_remove(struct keyspace *keyspace, entry_id id)
{
    const struct entry *entry = key_entry(keyspace, id);
    struct queue *queue = queue_at(keyspace, entry->queue);
    queue->weight -= key_weight(keyspace, id);
    leave(queue, entry->usage);
}

void queue_move_to_back(struct keyspace *keyspace, entry_id id)
{
    const struct entry *entry = key_entry(keyspace, id);
    struct queue *queue = queue_at(keyspace, entry->queue);
    leave(queue, entry->usage);
    enter(keyspace, queue, id);
}

void queue_reweigh(struct keyspace *keyspace, entry_id id, int64_t change)
{
    queue_at(keyspace, key_entry(keyspace, id)->queue)->weight += change;
}

static inline const entry_id *bucket_of(const struct keyspace *keyspace, entry_id id)
{
    const struct entry *entry = key_entry(keyspace, id);
    const struct bucket_array *array = &keyspace->databases[entry->db].main.arrays[0];
    return &array->heads[table_hash(&keyspace->space, entry->key) & array->mask];
}

/* Each fetch needs the one before it, so they are spread over the keys last scouted. */
static inline void scout_ahead(const struct keyspace *keyspace, struct queue *queue)
{
    for (; queue->lead < SCOUTED && queue->lead < queue->count; queue->lead++) {
        const uint32_t position = next_present(queue, queue->scout), turn = queue->turn++;
        const entry_id id = queue->scouted[turn % SCOUTED] = *id_at(queue, position);
        queue->scout = position + 1;
        __builtin_prefetch(key_entry(keyspace, id));
        __builtin_prefetch(&keyspace->space.arena.created_s[id]);
        __builtin_prefetch(bucket_of(keyspace, queue->scouted[(turn - 3) % SCOUTED]));
        __builtin_prefetch(
            key_entry(keyspace, *bucket_of(keyspace, queue->scouted[(turn - 5) % SCOUTED])));
    }
}

entry_id queue_front(const struct keyspace *keyspace, uint8_t index)
{
    const struct queue *queue = queue_at(keyspace, index);
    return *id_at(queue, next_present(queue, queue->front));
}

entry_id queue_pop(struct keyspace *keyspace, uint8_t index)
{
    struct queue *queue = queue_at(keyspace, index);
    scout_ahead(keyspace, queue);
    const uint32_t position = next_present(queue, queue->front);
    const entry_id id = *id_at(queue, position);
    leave(queue, position);
    queue->front = position + 1;
    queue->weight -= key_weight(keyspace, id);
    return id;
}
