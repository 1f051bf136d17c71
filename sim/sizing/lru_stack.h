/* Mattson's stack: every key seen, the most recently used on top. An LRU cache of N keys holds the
 * top N, so a key's depth says at which sizes it hits. */
#ifndef SIM_SIZING_LRU_STACK_H
#define SIM_SIZING_LRU_STACK_H

#include "sim/run/last_uses.h"

/* Starts with its allocator, and the rest zeroed. */
struct lru_stack {
    struct allocator *allocator;
    struct last_uses uses; /* each key's tick */
    uint64_t *words;       /* a bit for each tick that is still some key's last */
    uint32_t *tree;        /* a Fenwick tree of the words' bit counts, from 1 */
    uint32_t word_count, tick;
};

/* Call it before using each batch of requests, or part of one. */
void lru_stack_expect(struct lru_stack *stack, const struct request *requests, size_t count);
/* Moves the key to the top. Returns the depth that it had, from 1; INT64_MAX if it is new. */
int64_t lru_stack_use(struct lru_stack *stack, const struct request *request);

#endif
