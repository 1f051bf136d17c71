/* The requests of one key class, in time order. */
#ifndef WORKLOADS_SYNTHETIC_STREAM_H
#define WORKLOADS_SYNTHETIC_STREAM_H

#include "workloads/synthetic/workload.h"
#include "workloads/synthetic/zipf.h"

enum { NUMBER_BITS = 56 }; /* room for MAX_WORKLOAD_REQUESTS new keys */

struct stream {
    const struct key_class *spec;
    struct request pattern; /* what all its requests share */
    uint64_t made;
    double clock_ns; /* of random arrivals, since the class's start */
    /* One for each aspect, so that a change of TTL, say, leaves the keys and times alone. */
    struct random time_random, key_random, op_random, ttl_random;
    size_t prefix_bytes;
    /* By a number's top bit. Adding the number carries into the length if it has a further digit.
     */
    uint64_t length_steps[NUMBER_BITS];
    uint64_t stems[MAX_PADDED_KEY_BYTES]; /* by the zeros between prefix and number */
    struct zipf zipf;
};

void stream_init(struct stream *stream, const struct key_class *spec, uint8_t class_id,
                 uint64_t seed);
/* Makes up to `count` requests and the numbers of their keys; fewer only at the class's end. */
size_t stream_generate(struct stream *stream, struct request *requests, uint64_t *numbers,
                       size_t count);
/* Writes the `key_bytes` of a key's name. */
void stream_spell(const struct stream *stream, uint64_t number, size_t key_bytes, char *name);

/* The length of a key's name without padding. */
static inline size_t stream_bare_bytes(const struct stream *stream, uint64_t number)
{
    return (number + stream->length_steps[63 ^ __builtin_clzll(number | 1)]) >> NUMBER_BITS;
}

#endif
