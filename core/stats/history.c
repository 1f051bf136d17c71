#include "core/stats/history.h"

#include "core/base/lanes.h"

enum { FIRST_LINES = 1 << 9, ROOMY_BELOW = 1 << 19, RELEASE_EVERY = 1 << 16 };

void history_start(struct history *history, struct allocator *allocator)
{
    history->allocator = allocator;
    history->line_count = FIRST_LINES;
    history->lines = allocate(allocator, FIRST_LINES, sizeof *history->lines);
}

/* A bit for each slot that is free, or whose low half is that of `record`. */
static ALWAYS_INLINE uint32_t likely_slots(const struct history_line *line, uint64_t record)
{
    uint32_t slots = 0;
#pragma GCC unroll 2
    for (uint32_t first = 0; first < LINE_SLOTS; first += LANES) {
        const lanes low = lanes_load(line->low + first);
        slots |= lanes_bits(
                     (lanes)(((low | CAUSE_MASK) == ((uint32_t)record | CAUSE_MASK)) | (low == 0)))
                 << first;
    }
    return slots;
}

/* Returns the key's earlier cause, and notes the record's own if it has one. */
static ALWAYS_INLINE enum miss_cause exchange(struct history_line *lines, uint64_t line_count,
                                              uint64_t record)
{
    const uint32_t high = (uint32_t)(record >> 32);
    for (uint64_t at = history_home(record, line_count);; at = at + 1 < line_count ? at + 1 : 0) {
        struct history_line *line = &lines[at];
        for (uint32_t slots = likely_slots(line, record); slots; slots &= slots - 1) {
            const int slot = __builtin_ctz(slots);
            const uint32_t low = line->low[slot];
            if (RARELY(pick_if_equal(low, 0, high, line->high[slot]) != high))
                continue;
            if (record & CAUSE_MASK) {
                line->low[slot] = (uint32_t)record;
                line->high[slot] = high;
            }
            return (enum miss_cause)(low & CAUSE_MASK);
        }
    }
}

/* Records lie in key order, so the new table fills from the front as the old one is given back.
 * Growing by 1.4 at three quarters full keeps a large table under 15 bytes a key. */
static NEVER_INLINE void grow(struct history *history)
{
    const uint64_t old = history->line_count, count = old < ROOMY_BELOW ? 2 * old : old * 7 / 5;
    struct history_line *lines = allocate(history->allocator, count, sizeof *lines);
    uint8_t *filled = allocate(history->allocator, count, sizeof *filled);
    for (uint64_t at = 0; at < old; at++) {
        const struct history_line *line = &history->lines[at];
        for (uint32_t slot = 0; slot < LINE_SLOTS && line->low[slot]; slot++) {
            uint64_t to = history_home((uint64_t)line->high[slot] << 32, count);
            while (RARELY(filled[to] == LINE_SLOTS))
                to = to + 1 < count ? to + 1 : 0;
            const uint32_t place = filled[to]++;
            lines[to].low[place] = line->low[slot];
            lines[to].high[place] = line->high[slot];
        }
        if (at % RELEASE_EVERY == 0)
            release_front(history->lines, at * sizeof *lines);
    }
    release(history->allocator, filled);
    release(history->allocator, history->lines);
    history->lines = lines;
    history->line_count = count;
}

void history_settle(struct history *history)
{
    struct history_line *const lines = history->lines;
    const uint64_t line_count = history->line_count;
    const uint32_t waiting = history->waiting;
    uint64_t added = 0;
    for (uint32_t i = 0; i < waiting; i++)
        prefetch(&lines[history_home(history->queue[i].record, line_count)]);
    for (uint32_t i = 0; i < waiting; i++) {
        /* A full line may have spilt into the next. */
        const struct history_line *home =
            &lines[history_home(history->queue[i].record, line_count)];
        prefetch(home + (home->low[LINE_SLOTS - 1] != 0));
    }
    for (uint32_t i = 0; i < waiting; i++) {
        const struct history_note note = history->queue[i];
        const enum miss_cause earlier = exchange(lines, line_count, note.record);
        if (note.misses)
            note.misses[earlier]++;
        added += (earlier == MISS_FIRST_USE) & ((note.record & CAUSE_MASK) != 0);
    }
    history->count += added;
    history->waiting = 0;
    if (history->count * 4 > line_count * LINE_SLOTS * 3)
        grow(history);
}
