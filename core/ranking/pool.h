/* The eviction pool: the best candidates seen so far, kept between evictions.
 *
 * Records hold a key's name and the score that it had when sampled. Neither is ever checked again,
 * so a record may name a key that has since been used, or that is gone. */
#ifndef CORE_RANKING_POOL_H
#define CORE_RANKING_POOL_H

#include "core/base/hints.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct pool_record {
    uint64_t score_and_db; /* the database is the low byte */
    uint64_t key;
};

enum { POOL_PLACES = 512, POOL_BLOCK = 16 };

/* Sorted from worst to best. Room is made at the bottom, so the records drift downwards until they
 * are moved back. A block above the top has scores that nothing beats. Starts zeroed. */
struct pool {
    struct pool_record records[POOL_PLACES + POOL_BLOCK];
    size_t bottom, top; /* `top` is one past the best */
};

static inline uint8_t pool_count(const struct pool *pool)
{
    return (uint8_t)(pool->top - pool->bottom);
}

/* 0 is the next victim. */
static inline struct pool_record pool_peek(const struct pool *pool, uint8_t rank)
{
    return pool->records[pool->top - 1 - rank];
}

static inline struct pool_record pool_take(struct pool *pool)
{
    const struct pool_record best = pool->records[--pool->top];
    pool->records[pool->top].score_and_db = UINT64_MAX;
    return best;
}

static inline void pool_move_back(struct pool *pool)
{
    const size_t count = pool_count(pool);
    memmove(&pool->records[POOL_PLACES - count], &pool->records[pool->bottom],
            count * sizeof *pool->records);
    pool->bottom = POOL_PLACES - count;
    pool->top = POOL_PLACES;
    memset(&pool->records[POOL_PLACES], UINT8_MAX, POOL_BLOCK * sizeof *pool->records);
}

/* Below this score, only the best of a sample can stay in the pool. */
static inline uint64_t pool_bar(const struct pool *pool, uint8_t capacity)
{
    return pool_count(pool) && pool_count(pool) + 1 >= capacity
               ? (pool->records[pool->bottom].score_and_db >> 8) + 1
               : 0;
}

/* As evictionPoolPopulate: among equal scores, the earliest to enter goes first. An entrant's rank
 * cannot be predicted, so it is found without a branch, and a whole block makes way for it. */
static ALWAYS_INLINE void pool_offer(struct pool *pool, uint8_t capacity, uint64_t score,
                                     uint8_t db, uint64_t key)
{
    const uint64_t bar = score << 8;
    if (pool_count(pool) < capacity) {
        if (RARELY(pool->bottom <= POOL_BLOCK))
            pool_move_back(pool);
        pool->bottom--;
    } else if (pool->records[pool->bottom].score_and_db >= bar) {
        return;
    }
    struct pool_record *const worst = &pool->records[pool->bottom], *record = worst;
    while (RARELY(record[POOL_BLOCK].score_and_db < bar))
        record += POOL_BLOCK;
    size_t rank = 0;
#pragma GCC unroll 16
    for (size_t i = 1; i < POOL_BLOCK; i++)
        rank += record[i].score_and_db < bar;
    record += rank;
    if (RARELY(record - worst >= POOL_BLOCK))
        memmove(worst, worst + 1, (size_t)(record - worst - POOL_BLOCK + 1) * sizeof *record);
#pragma GCC unroll 16
    for (ptrdiff_t i = 1 - POOL_BLOCK; i < 0; i++) {
        record[i] = record[i + 1];
        keep_apart(); /* a wider load would wait for the last entrant's stores */
    }
    *record = (struct pool_record){bar | db, key};
}

#endif
