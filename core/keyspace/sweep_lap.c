#include "core/keyspace/sweep_lap.h"

#include "core/base/units.h"
#include "core/keyspace/slot_tables.h"
#include "core/request/slot.h"

enum { LEAF_BUCKETS = 32, WIDE_LEAF_BUCKETS = 8, LEAST_LEAF_KEYS = 8, MOST_LEAF_KEYS = 32 };

static uint32_t buckets_swept(const struct table *table, enum sweep sweep)
{
    const uint32_t old_size = table->arrays[0].size, new_size = table->arrays[1].size;
    return (uint32_t)(sweep == SWEEP_LIKE_SCAN && new_size ? least_of(old_size, new_size)
                                                           : most_of(old_size, new_size));
}

struct lap lap_of(const struct keyspace *keys, const struct table *expires, enum sweep sweep,
                  bool by_slots, struct lap before)
{
    if (!by_slots) {
        const uint32_t buckets = buckets_swept(expires, sweep);
        const uint32_t leaves = (uint32_t)most_of(
            1, buckets / (keys->space.rules->bucket_slots > 1 ? WIDE_LEAF_BUCKETS : LEAF_BUCKETS));
        return (struct lap){sweep, false, leaves, buckets / leaves};
    }
    uint32_t leaves = before.leaves ? before.leaves : 1;
    while (leaves < SLOT_COUNT && table_keys(expires) > leaves * MOST_LEAF_KEYS)
        leaves *= 2;
    while (leaves > 1 && table_keys(expires) < leaves * LEAST_LEAF_KEYS)
        leaves /= 2;
    return (struct lap){sweep, true, leaves, SLOT_COUNT / leaves};
}

/* A cursor's place among the buckets of an array, and a place's cursor. */
static uint32_t reorder(const struct lap *lap, uint32_t bits, uint32_t buckets)
{
    if (lap->sweep != SWEEP_LIKE_SCAN)
        return bits & (buckets - 1);
    bits = __builtin_bswap32(bits);
    bits = (bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f);
    bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
    bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
    return (uint32_t)((uint64_t)bits * buckets >> 32);
}

uint32_t lap_leaf_of_key(const struct lap *lap, const struct keyspace *keys, uint64_t key)
{
    return (lap->by_slots ? slot_of_key(key)
                          : reorder(lap, table_hash(&keys->space, key), lap->leaves * lap->width)) /
           lap->width;
}

static uint32_t places_in_slot(const struct keyspace *keys, uint32_t slot)
{
    const struct table *table = slot_tables_swept(keys, slot);
    return table ? buckets_swept(table, SWEEP_LIKE_SCAN) : 1;
}

static uint32_t places_between(const struct keyspace *keys, uint32_t first_slot, uint32_t end_slot)
{
    uint32_t places = 0;
    for (uint32_t slot = slot_tables_next_stop(keys, first_slot); slot < end_slot;
         slot = slot_tables_next_stop(keys, slot + 1))
        places += places_in_slot(keys, slot);
    return places;
}

uint32_t lap_places_in(const struct lap *lap, const struct keyspace *keys, uint32_t leaf)
{
    return lap->by_slots ? places_between(keys, leaf * lap->width, (leaf + 1) * lap->width)
                         : lap->width;
}

void lap_read_leaf(const struct lap *lap, struct keyspace *keys, const struct table *expires,
                   uint32_t leaf, uint16_t *keys_at, uint32_t places)
{
    struct id_list *picked = &keys->sampling.picked;
    picked->count = 0;
    if (!places)
        return;
    struct sweep_cursor cursor = lap_cursor_at(lap, keys, (struct lap_place){leaf, 0});
    for (uint32_t place = 0; place < places; place++) {
        const uint32_t before = picked->count;
        if (lap->by_slots)
            slot_tables_sweep(keys, &cursor);
        else
            (lap->sweep == SWEEP_LIKE_SCAN ? sweep_like_scan : sweep_in_order)(
                &keys->sampling, &keys->space, expires, &cursor.bucket);
        keys_at[place] = (uint16_t)least_of(picked->count - before, UINT16_MAX);
    }
}

bool lap_find(const struct lap *lap, const struct keyspace *keys, struct sweep_cursor cursor,
              struct lap_place *place)
{
    const uint32_t buckets =
        lap->by_slots ? places_in_slot(keys, cursor.slot) : lap->leaves * lap->width;
    const uint32_t at = reorder(lap, cursor.bucket, buckets);
    if (!lap->by_slots) {
        *place = (struct lap_place){at / lap->width, at % lap->width};
        return lap->sweep != SWEEP_LIKE_SCAN || cursor.bucket < buckets;
    }
    place->leaf = cursor.slot / lap->width;
    place->offset = places_between(keys, place->leaf * lap->width, cursor.slot) + at;
    return cursor.bucket < buckets && slot_tables_next_stop(keys, cursor.slot) == cursor.slot;
}

struct sweep_cursor lap_cursor_at(const struct lap *lap, const struct keyspace *keys,
                                  struct lap_place place)
{
    const uint32_t first = place.leaf * lap->width;
    if (!lap->by_slots)
        return (struct sweep_cursor){
            .bucket = reorder(lap, first + place.offset, lap->leaves * lap->width)};
    for (uint32_t slot = first;; slot++) {
        slot = slot_tables_next_stop(keys, slot);
        const uint32_t places = places_in_slot(keys, slot);
        if (place.offset < places)
            return (struct sweep_cursor){reorder(lap, place.offset, places), slot};
        place.offset -= places;
    }
}
