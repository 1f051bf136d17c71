/* The requests of one key class, in time order. */
#ifndef WORKLOADS_SYNTHETIC_STREAM_H
#define WORKLOADS_SYNTHETIC_STREAM_H

#include "workloads/synthetic/workload.h"
#include "workloads/synthetic/zipf.h"

struct stream {
    const struct key_class *spec;
    struct request pattern; /* what all its requests share */
    uint64_t made;
    double clock_ns; /* of random arrivals, since the class's start */
    /* One for each aspect, so that a change of TTL, say, leaves the keys and times alone. */
    struct random time_random, key_random, op_random, ttl_random;
    size_t prefix_bytes;
    uint64_t stems[MAX_PADDED_KEY_BYTES]; /* by the zeros between prefix and number */
    struct zipf zipf;
};

void stream_init(struct stream *stream, const struct key_class *spec, uint8_t class_id,
                 uint64_t seed);
/* Makes up to `count` requests and the numbers of their keys; fewer only at the class's end. */
size_t stream_fill(struct stream *stream, struct request *requests, uint64_t *numbers,
                   size_t count);
/* Writes the `key_bytes` of a key's name. */
void stream_spell(const struct stream *stream, uint64_t number, size_t key_bytes, char *name);

/* The decimal digits of a number: its bits times log10(2), put right by one comparison. */
static inline size_t digit_count(uint64_t number)
{
    // clang-format off
    static const uint64_t least_with_more[] = {
        0, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000, 10000000000,
        100000000000, 1000000000000, 10000000000000, 100000000000000, 1000000000000000,
        10000000000000000, 100000000000000000, 1000000000000000000, 10000000000000000000U};
    // clang-format on
    const size_t estimate = (size_t)(64 - __builtin_clzll(number | 1)) * 1233 >> 12;
    return estimate + (number >= least_with_more[estimate]);
}

#endif
