#include "sim/run/future.h"

#include "core/commands.h"

enum { FIRST_SLOTS = 1 << 12, MOST_REQUESTS = INT32_MAX };

/* Marks a next use that is no read, such as an EXPIRE: the one after it counts. */
#define PASS_THROUGH (UINT32_C(1) << 31)

struct __attribute__((packed, aligned(4))) last_use {
    uint64_t key;
    uint32_t request; /* from 1; 0 is an empty slot */
};

struct last_uses {
    struct last_use *slots;
    size_t mask, count;
};

static uint64_t name_of(const struct request *request)
{
    return history_record(request->db, request->key) | (request->key & CAUSE_MASK);
}

static struct last_use *slot_of(const struct last_uses *uses, uint64_t key)
{
    size_t slot = key & uses->mask;
    while (uses->slots[slot].key != key && uses->slots[slot].request)
        slot = (slot + 1) & uses->mask;
    return &uses->slots[slot];
}

static void grow(struct last_uses *uses, struct allocator *allocator)
{
    const struct last_uses old = *uses;
    uses->mask = old.slots ? 2 * old.mask + 1 : FIRST_SLOTS - 1;
    uses->slots = allocate(allocator, uses->mask + 1, sizeof *uses->slots);
    for (size_t slot = 0; old.slots && slot <= old.mask; slot++)
        if (old.slots[slot].request)
            *slot_of(uses, old.slots[slot].key) = old.slots[slot];
    release(allocator, old.slots);
}

/* What a request is to the one before it on the same key. */
static uint32_t use_by(const struct request *request, uint32_t number)
{
    if (request_is_read(request))
        return number;
    const bool conditional = request->flags & (REQUEST_IF_ABSENT | REQUEST_IF_PRESENT);
    const bool discards_value = request->op == OP_DEL || (request->op == OP_SET && !conditional);
    return discards_value ? 0 : number | PASS_THROUGH;
}

static void learn_batch(struct future *future, struct last_uses *uses, const struct batch *batch)
{
    uint32_t before[BATCH_LENGTH];
    const uint32_t first = (uint32_t)future->count + 1;
    for (size_t i = 0; i < batch->count; i++)
        __builtin_prefetch(&uses->slots[name_of(&batch->requests[i]) & uses->mask]);
    for (uint32_t i = 0; i < batch->count; i++) {
        const uint64_t key = name_of(&batch->requests[i]);
        struct last_use *slot = slot_of(uses, key);
        before[i] = slot->request;
        uses->count += !slot->request;
        *slot = (struct last_use){key, first + i};
        __builtin_prefetch(&future->next_use[before[i]]);
    }
    for (uint32_t i = 0; i < batch->count; i++)
        future->next_use[before[i]] = use_by(&batch->requests[i], first + i);
    future->count += batch->count;
}

static bool learn(struct future *future, struct source *source, struct error *err)
{
    struct last_uses uses = {0};
    struct batch batch;
    size_t capacity = 0;
    do {
        if (!source->read(source, &batch, err))
            return false;
        if (future->count + batch.count > MOST_REQUESTS)
            return fail(err, "belady takes at most %s requests", format_count(MOST_REQUESTS).text);
        if ((uses.count + BATCH_LENGTH) * 4 > uses.mask * 3)
            grow(&uses, &future->allocator);
        if (future->count + BATCH_LENGTH >= capacity) {
            capacity += capacity / 4 + FIRST_SLOTS;
            future->next_use = allocate_more(&future->allocator, future->next_use, capacity,
                                             sizeof *future->next_use);
        }
        learn_batch(future, &uses, &batch);
    } while (batch.count);
    release(&future->allocator, uses.slots);
    for (size_t i = future->count; i > 0; i--)
        if (future->next_use[i] & PASS_THROUGH)
            future->next_use[i] = future->next_use[future->next_use[i] & ~PASS_THROUGH];
    return true;
}

bool future_learn(struct future *future, struct source *source, struct error *err)
{
    future->allocator.budget = &future->budget;
    if (setjmp(future->budget.on_failure))
        return fail(err, "out of memory: belady needs 4 bytes for each request; try --requests");
    return learn(future, source, err);
}

void future_tell(const struct future *future, size_t first, struct batch *batch)
{
    for (size_t i = 0; i < batch->count && first + i < future->count; i++)
        batch->requests[i].next_use = future->next_use[first + i + 1];
}

void future_forget(struct future *future)
{
    release_all(&future->allocator);
    future->next_use = NULL;
    future->count = 0;
}
