/* The eviction pool: the best candidates seen so far, kept between evictions.
 *
 * Records hold a key's name and the score that it had when sampled. Neither is ever checked again,
 * so a record may name a key that has since been used, or that is gone. */
#ifndef CORE_POOL_H
#define CORE_POOL_H

#include <stdbool.h>
#include <stdint.h>

struct pool_record {
    uint64_t score_and_db; /* the database is the low byte */
    uint64_t key;
};

/* A ring sorted from worst to best. Most entrants rank low, so room is made at the bottom. */
struct pool {
    struct pool_record records[256];
    uint8_t bottom, top; /* they wrap with the ring; `top` is one past the best */
};

static inline uint8_t pool_count(const struct pool *pool)
{
    return (uint8_t)(pool->top - pool->bottom);
}

/* 0 is the next victim. */
static inline struct pool_record pool_peek(const struct pool *pool, uint8_t rank)
{
    return pool->records[(uint8_t)(pool->top - 1 - rank)];
}

static inline struct pool_record pool_take(struct pool *pool)
{
    return pool->records[--pool->top];
}

/* As evictionPoolPopulate: among equal scores, the earliest to enter goes first. */
static inline void pool_offer(struct pool *pool, uint8_t capacity, uint64_t score, uint8_t db,
                              uint64_t key)
{
    const uint64_t bar = score << 8;
    if (pool_count(pool) < capacity)
        pool->bottom--;
    else if (pool->records[pool->bottom].score_and_db >= bar)
        return;
    const uint8_t top = pool->top;
    uint8_t hole = pool->bottom;
    for (uint8_t above; (above = (uint8_t)(hole + 1)) != top; hole = above) {
        if (pool->records[above].score_and_db >= bar)
            break;
        pool->records[hole] = pool->records[above];
    }
    pool->records[hole] = (struct pool_record){bar | db, key};
}

#endif
