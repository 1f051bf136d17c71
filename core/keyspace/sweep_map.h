/* Where an expiry cursor will be after many turns that find nothing, without taking them.
 *
 * A turn takes the cursor's next places, each a bucket, until it has enough keys. So all that a run
 * of places needs to know of those before it is how far the turn in progress has got. A binary tree
 * covers a lap (see sweep_lap.h). Each span of it knows its earliest deadline, and
 * remembers what came of crossing it from such a state. A change to a key spoils one path of the
 * tree, and laps that repeat are multiplied. A stretch of any length thus costs about the logarithm
 * of the table's size. */
#ifndef CORE_KEYSPACE_SWEEP_MAP_H
#define CORE_KEYSPACE_SWEEP_MAP_H

#include "core/keyspace/keyspace.h"

struct sweep_map;

/* What the turns to be skipped are like. */
struct sweep_plan {
    struct cycle_rules rules;
    bool by_slots;
    uint32_t wanted; /* keys in each */
    uint64_t turns;
};

/* Makes or mends the database's map. Mapping must pay for itself, so it returns false until it has
 * been offered enough turns to skip. */
bool sweep_map_update(struct keyspace *keys, struct database *database, struct sweep_plan plan);
/* The deadline of this key has been set, changed or removed. */
void sweep_map_note(struct sweep_map *map, const struct keyspace *keys, uint64_t key);
/* The expires table of this slot is changing. */
void sweep_map_note_slot(struct sweep_map *map, uint32_t slot);

/* The rest are for a map that is up to date. No turn examines more keys than this. */
uint32_t sweep_map_most_keys(const struct sweep_map *map);

/* The first n turns are over by the Unix time `from_ms` + n / `turns_per_ms`. */
struct sweep_pace {
    double from_ms, turns_per_ms;
};

struct sweep_turns {
    uint64_t count, examined;
    uint32_t most_examined;     /* in one turn */
    struct sweep_cursor cursor; /* after the last */
};

/* Up to `most` turns from the database's cursor, stopping short of any that might meet a stale key.
 */
struct sweep_turns sweep_map_follow(const struct keyspace *keys, const struct database *database,
                                    uint64_t most, struct sweep_pace pace);

#endif
