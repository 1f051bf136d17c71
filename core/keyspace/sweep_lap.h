/* The places that an expiry cursor comes to in one lap, in its order. Each is a bucket, of the
 * database's expires table or of a slot's. They are cut into leaves, which are runs of buckets or
 * runs of slots, so that a change to a key concerns one leaf. */
#ifndef CORE_KEYSPACE_SWEEP_LAP_H
#define CORE_KEYSPACE_SWEEP_LAP_H

#include "core/keyspace/keyspace.h"

struct lap {
    enum sweep sweep;
    bool by_slots;
    uint32_t leaves; /* a power of two */
    uint32_t width;  /* of a leaf, in buckets or slots */
};

struct lap_place {
    uint32_t leaf, offset;
};

/* `before` may be zeroed. Its leaves are kept while they suit the number of keys. */
struct lap lap_of(const struct keyspace *keys, const struct table *expires, enum sweep sweep,
                  bool by_slots, struct lap before);
uint32_t lap_leaf_of_key(const struct lap *lap, const struct keyspace *keys, uint64_t key);
uint32_t lap_places_in(const struct lap *lap, const struct keyspace *keys, uint32_t leaf);
/* Picks the keys of a leaf, and says how many are at each of its places. */
void lap_read_leaf(const struct lap *lap, struct keyspace *keys, const struct table *expires,
                   uint32_t leaf, uint16_t *keys_at, uint32_t places);

/* False for a cursor that is left from a larger array, or from a slot that has been emptied. */
bool lap_find(const struct lap *lap, const struct keyspace *keys, struct sweep_cursor cursor,
              struct lap_place *place);
struct sweep_cursor lap_cursor_at(const struct lap *lap, const struct keyspace *keys,
                                  struct lap_place place);

#endif
