#include "core/history.h"

enum { FIRST_CAPACITY = 1 << 12, ROOMY_BELOW = 1 << 21, RELEASE_EVERY = 1 << 19 };
enum { SURE_STEPS = 2 }; /* spare slots at the end, so that this many steps need no wrapping */

void history_start(struct history *history, struct allocator *allocator)
{
    history->allocator = allocator;
    history->capacity = FIRST_CAPACITY;
    history->records = allocate(allocator, FIRST_CAPACITY + SURE_STEPS, sizeof *history->records);
}

static inline bool holds_another(uint64_t held, uint64_t record)
{
    return (held != 0) & ((held ^ record) > CAUSE_MASK);
}

static inline uint64_t *slot_of(uint64_t *records, uint64_t capacity, uint64_t record)
{
    uint64_t slot = scale_below(record & ~(uint64_t)CAUSE_MASK, capacity);
    /* The first steps are taken without a branch, since their number cannot be predicted. */
    slot += holds_another(records[slot], record);
    slot += holds_another(records[slot], record);
    while (RARELY(holds_another(records[slot], record)))
        slot = slot + 1 < capacity + SURE_STEPS ? slot + 1 : 0;
    return &records[slot];
}

/* Records lie in key order, so the new table fills from the front as the old one is given back.
 * Growing by 1.4 at three quarters full keeps a large table under 15 bytes a key. */
static void grow(struct history *history)
{
    const uint64_t old = history->capacity, capacity = old < ROOMY_BELOW ? 2 * old : old * 7 / 5;
    uint64_t *records = allocate(history->allocator, capacity + SURE_STEPS, sizeof *records);
    for (uint64_t slot = 0; slot < old + SURE_STEPS; slot++) {
        if (history->records[slot])
            *slot_of(records, capacity, history->records[slot]) = history->records[slot];
        if (slot % RELEASE_EVERY == 0)
            release_front(history->records, slot * sizeof *records);
    }
    release(history->allocator, history->records);
    history->records = records;
    history->capacity = capacity;
}

void history_settle(struct history *history)
{
    uint64_t *const records = history->records;
    const uint64_t capacity = history->capacity;
    const uint32_t waiting = history->waiting;
    uint64_t added = 0;
    for (uint32_t i = 0; i < waiting; i++) {
        const uint64_t *home = &records[scale_below(history->queue[i].record, capacity)];
        __builtin_prefetch(home);
        __builtin_prefetch(home + SURE_STEPS);
    }
    for (uint32_t i = 0; i < waiting; i++) {
        const struct history_note note = history->queue[i];
        uint64_t *slot = slot_of(records, capacity, note.record);
        if (note.misses)
            note.misses[*slot & CAUSE_MASK]++;
        if (note.record & CAUSE_MASK) {
            added += !*slot;
            *slot = note.record;
        }
    }
    history->count += added;
    history->waiting = 0;
    if (history->count * 4 > history->capacity * 3)
        grow(history);
}
