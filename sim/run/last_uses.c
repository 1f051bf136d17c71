#include "sim/run/last_uses.h"

#include "workloads/source.h"

enum { FIRST_SLOTS = 1 << 12 };

void last_uses_reserve(struct last_uses *uses, struct allocator *allocator)
{
    const struct last_uses old = *uses;
    if ((old.count + BATCH_LENGTH) * 4 <= old.mask * 3)
        return;
    uses->mask = old.slots ? 2 * old.mask + 1 : FIRST_SLOTS - 1;
    uses->slots = allocate(allocator, uses->mask + 1, sizeof *uses->slots);
    for (size_t slot = 0; old.slots && slot <= old.mask; slot++)
        if (old.slots[slot].request)
            *last_uses_slot(uses, old.slots[slot].key) = old.slots[slot];
    release(allocator, old.slots);
}
