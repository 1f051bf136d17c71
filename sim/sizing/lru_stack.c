/* The stack is never moved. Each use takes the next tick of a clock, and a key's depth is the
 * number of keys whose last tick is no earlier than its own. When the ticks run out they are
 * renumbered from 1, so memory follows the keys and not the requests. */
#include "sim/sizing/lru_stack.h"

#include "workloads/source.h"

enum { WORD_BITS = 64, TICKS_PER_KEY = 8 };

static uint64_t bit_of(uint32_t tick)
{
    return UINT64_C(1) << tick % WORD_BITS;
}

static uint32_t keys_before(const struct lru_stack *stack, uint32_t tick)
{
    const uint32_t word = tick / WORD_BITS;
    uint32_t count = (uint32_t)__builtin_popcountll(stack->words[word] & (bit_of(tick) - 1));
    for (uint32_t node = word; node; node &= node - 1)
        count += stack->tree[node];
    return count;
}

static void flip(struct lru_stack *stack, uint32_t tick)
{
    const uint32_t word = tick / WORD_BITS;
    const uint32_t change = (stack->words[word] ^= bit_of(tick)) & bit_of(tick) ? 1 : UINT32_MAX;
    for (uint32_t node = word + 1; node <= stack->word_count; node += node & -node)
        stack->tree[node] += change;
}

static void renumber(struct lru_stack *stack)
{
    const struct last_uses *uses = &stack->uses;
    for (struct last_use *use = uses->slots; use <= uses->slots + uses->mask; use++)
        if (use->request)
            use->request = keys_before(stack, use->request) + 1;
    const uint64_t ticks = ((uint64_t)uses->count + BATCH_LENGTH) * TICKS_PER_KEY;
    if (ticks > UINT32_MAX)
        allocator_give_up(stack->allocator);
    release(stack->allocator, stack->words);
    release(stack->allocator, stack->tree);
    stack->word_count = (uint32_t)(ticks / WORD_BITS);
    stack->words = allocate(stack->allocator, stack->word_count, sizeof *stack->words);
    stack->tree = allocate(stack->allocator, stack->word_count + 1, sizeof *stack->tree);
    for (stack->tick = 0; stack->tick < uses->count;)
        flip(stack, ++stack->tick);
}

void lru_stack_expect(struct lru_stack *stack, const struct request *requests, size_t count)
{
    last_uses_reserve(&stack->uses, stack->allocator);
    if (stack->tick + count >= (size_t)stack->word_count * WORD_BITS)
        renumber(stack);
    last_uses_prefetch(&stack->uses, requests, count);
}

int64_t lru_stack_use(struct lru_stack *stack, const struct request *request)
{
    const uint64_t key = last_uses_name(request);
    struct last_use *use = last_uses_slot(&stack->uses, key);
    int64_t depth = INT64_MAX;
    if (use->request) {
        depth = (int64_t)stack->uses.count - keys_before(stack, use->request);
        flip(stack, use->request);
    } else {
        stack->uses.count++;
    }
    *use = (struct last_use){key, ++stack->tick};
    flip(stack, stack->tick);
    return depth;
}
