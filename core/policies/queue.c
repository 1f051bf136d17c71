#include "core/policies/queue.h"

enum { WORD_BITS = 64, FIRST_CAPACITY = 256, ROOMY_BELOW = 1 << 21 };
enum { PACK_AHEAD = 32, SCOUTED = 48 };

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
    return &queue->gone[(position & queue->mask) / WORD_BITS];
}

static inline entry_id *id_at(const struct queue *queue, uint32_t position)
{
    return &queue->ids[position & queue->mask];
}

/* The back of the queue, if no key is left from `position` on. */
static inline uint32_t next_present(const struct queue *queue, uint32_t position)
{
    uint64_t bits = ~*word_of(queue, position) >> position % WORD_BITS;
    while (RARELY(!bits)) {
        position = (position | (WORD_BITS - 1)) + 1;
        bits = ~*word_of(queue, position);
    }
    return position + (uint32_t)__builtin_ctzll(bits);
}

/* Closes the gaps, in a larger ring if there are too few to last long. */
static NEVER_INLINE void make_room(struct keyspace *keyspace, struct queue *queue)
{
    struct allocator *allocator = &keyspace->order_allocator;
    const struct queue old = *queue;
    const bool grows = old.count >= (old.mask < ROOMY_BELOW ? old.mask / 8 : old.mask / 5 * 3);
    if (grows) {
        queue->mask = old.mask ? 2 * old.mask + 1 : FIRST_CAPACITY - 1;
        queue->ids = allocate(allocator, queue->mask + 1, sizeof *queue->ids);
    }
    queue->gone = allocate(allocator, queue->mask / WORD_BITS + 1, sizeof *queue->gone);
    uint32_t from = old.front, to = old.front;
    for (uint32_t left = old.count; left; left--, from++, to++) {
        from = next_present(&old, from);
        prefetch(key_entry(keyspace, *id_at(&old, from + PACK_AHEAD)));
        const entry_id id = *id_at(queue, to) = *id_at(&old, from);
        key_entry(keyspace, id)->usage = to;
    }
    queue->back = to;
    queue->scouted = old.front;
    release(allocator, old.gone);
    if (grows)
        release(allocator, old.ids);
}

/* The back stays a word short of the front, whose word is cleared only as the front leaves it. */
static inline bool is_full(const struct queue *queue)
{
    return queue->back - queue->front + WORD_BITS >= queue->mask;
}

static ALWAYS_INLINE void enter(struct queue *queue, struct entry *entry, entry_id id)
{
    const uint32_t position = queue->back++;
    *id_at(queue, position) = id;
    entry->usage = position;
}

static ALWAYS_INLINE void leave(struct queue *queue, uint32_t position)
{
    *word_of(queue, position) |= UINT64_C(1) << position % WORD_BITS;
}

ALWAYS_INLINE void queue_push(struct keyspace *keyspace, uint8_t index, entry_id id)
{
    struct queue *queue = queue_at(keyspace, index);
    if (RARELY(is_full(queue)))
        make_room(keyspace, queue);
    key_entry(keyspace, id)->queue = index;
    enter(queue, key_entry(keyspace, id), id);
    queue->count++;
    queue->weight += key_weight(keyspace, id);
}

void queue_remove(struct keyspace *keyspace, entry_id id)
{
    const struct entry *entry = key_entry(keyspace, id);
    struct queue *queue = queue_at(keyspace, entry->queue);
    leave(queue, entry->usage);
    queue->count--;
    queue->weight -= key_weight(keyspace, id);
}

ALWAYS_INLINE void queue_move_to_back(struct keyspace *keyspace, uint8_t index, entry_id id)
{
    struct entry *entry = key_entry(keyspace, id);
    struct queue *queue = queue_at(keyspace, index);
    leave(queue, entry->usage);
    enter(queue, entry, id);
    if (RARELY(is_full(queue)))
        make_room(keyspace, queue);
}

void queue_prepare_moves(const struct keyspace *keyspace, uint8_t index, const entry_id *ids,
                         size_t count)
{
    const struct queue queue = *queue_at(keyspace, index);
    const struct entry *entries = keyspace->space.arena.entries;
    if (queue.count < CACHED_BELOW)
        return;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        prefetch(word_of(&queue, entries[ids[i]].usage));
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

/* Fetches what removing the next keys will need. Each pass needs what the one before it fetched. */
static NEVER_INLINE void scout(const struct keyspace *keyspace, struct queue *queue)
{
    entry_id ids[SCOUTED];
    const entry_id *buckets[SCOUTED];
    const uint32_t count = queue->count < SCOUTED ? queue->count : SCOUTED;
    uint32_t position = queue->front;
    for (uint32_t i = 0; i < count; i++, position++) {
        position = next_present(queue, position);
        ids[i] = *id_at(queue, position);
        prefetch(key_entry(keyspace, ids[i]));
        prefetch(&keyspace->space.arena.created_s[ids[i]]);
    }
    queue->scouted = position;
    for (uint32_t i = 0; i < count; i++)
        prefetch(buckets[i] = bucket_of(keyspace, ids[i]));
    for (uint32_t i = 0; i < count; i++)
        prefetch(key_entry(keyspace, *buckets[i]));
    for (uint32_t i = 0; i < count; i++)
        prefetch(key_entry(keyspace, key_entry(keyspace, *buckets[i])->next));
    if (keyspace->order.prepare) {
        uint64_t names[SCOUTED];
        for (uint32_t i = 0; i < count; i++)
            names[i] =
                history_record(key_entry(keyspace, ids[i])->db, key_entry(keyspace, ids[i])->key);
        keyspace->order.prepare(keyspace, names, count);
    }
}

entry_id queue_front(const struct keyspace *keyspace, uint8_t index)
{
    const struct queue *queue = queue_at(keyspace, index);
    return *id_at(queue, next_present(queue, queue->front));
}

ALWAYS_INLINE entry_id queue_pop(struct keyspace *keyspace, uint8_t index)
{
    struct queue *queue = queue_at(keyspace, index);
    const uint32_t position = next_present(queue, queue->front);
    if (RARELY(position - queue->front >= queue->scouted - queue->front))
        scout(keyspace, queue);
    for (uint32_t word = queue->front & -(uint32_t)WORD_BITS; position + 1 - word >= WORD_BITS;
         word += WORD_BITS)
        *word_of(queue, word) = 0;
    queue->front = position + 1;
    queue->count--;
    const entry_id id = *id_at(queue, position);
    queue->weight -= key_weight(keyspace, id);
    return id;
}
