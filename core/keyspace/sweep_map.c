#include "core/keyspace/sweep_map.h"

#include "core/base/units.h"
#include "core/keyspace/sweep_lap.h"

enum { PLACES_PER_TURN = 32, MOST_WAYS = 32, SPARE_CROSSINGS = 1 << 12 };

/* The turn in progress. */
struct turn {
    uint32_t keys, places;
};

struct crossing {
    struct turn entry, exit;
    uint32_t turns, examined, most_examined; /* of the turns that end within the span */
    bool ends_lap;
};

struct span {
    int64_t earliest_ms;
    uint32_t places;
    uint32_t known;   /* a bit for each of its crossings */
    uint16_t fullest; /* the most keys at one place */
    bool has_changed;
};

struct sweep_map {
    struct cycle_rules rules;
    uint32_t wanted, batch_places;
    uint32_t sizes[2], unmoved_keys; /* of the table's arrays */
    struct lap lap;
    /* Crossings kept for each span. In a small table, each lap may begin in another state. */
    uint32_t ways;
    uint64_t mending_turns; /* what reading the changed leaves will cost */
    bool is_void;           /* all of it must be read afresh */
    uint64_t offered_turns;
    uint16_t **keys_at; /* by leaf, and place in it */
    struct span *spans; /* the root is 1, and the halves of n are 2n and 2n + 1 */
    struct crossing *crossings;
};

static void note_leaf(struct sweep_map *map, uint32_t leaf)
{
    uint32_t at = map->lap.leaves + leaf;
    if (!map->spans[at].has_changed)
        map->mending_turns += (uint64_t)most_of(1, map->spans[at].places / PLACES_PER_TURN);
    for (; at && !map->spans[at].has_changed; at /= 2)
        map->spans[at].has_changed = true;
}

void sweep_map_note(struct sweep_map *map, const struct keyspace *keys, uint64_t key)
{
    /* While rehashing, a key can be at several places. */
    map->is_void |= map->sizes[1] != 0;
    if (!map->is_void)
        note_leaf(map, lap_leaf_of_key(&map->lap, keys, key));
}

void sweep_map_note_slot(struct sweep_map *map, uint32_t slot)
{
    if (map->lap.by_slots && !map->is_void)
        note_leaf(map, slot / map->lap.width);
}

static struct span read_leaf(struct keyspace *keys, const struct database *database, uint32_t leaf)
{
    struct sweep_map *map = database->map;
    struct span span = {INT64_MAX, .places = lap_places_in(&map->lap, keys, leaf)};
    const uint32_t had = map->spans[map->lap.leaves + leaf].places;
    if (span.places != had)
        map->keys_at[leaf] = resize_small(keys->space.arena.allocator, map->keys_at[leaf],
                                          had * sizeof(uint16_t), span.places * sizeof(uint16_t));
    lap_read_leaf(&map->lap, keys, &database->expires, leaf, map->keys_at[leaf], span.places);
    for (uint32_t place = 0; place < span.places; place++)
        span.fullest = (uint16_t)most_of(span.fullest, map->keys_at[leaf][place]);
    const struct id_list *picked = &keys->sampling.picked;
    for (uint32_t i = 0; i < picked->count; i++)
        span.earliest_ms =
            least_of(span.earliest_ms, keys->space.arena.deadlines[picked->ids[i]].unix_ms);
    return span;
}

// NOLINTNEXTLINE(misc-no-recursion)
static struct span read_span(struct keyspace *keys, const struct database *database, uint32_t at)
{
    struct sweep_map *map = database->map;
    if (!map->is_void && !map->spans[at].has_changed)
        return map->spans[at];
    if (at >= map->lap.leaves)
        return map->spans[at] = read_leaf(keys, database, at - map->lap.leaves);
    const struct span a = read_span(keys, database, 2 * at);
    const struct span b = read_span(keys, database, 2 * at + 1);
    return map->spans[at] = (struct span){.earliest_ms = least_of(a.earliest_ms, b.earliest_ms),
                                          .places = a.places + b.places,
                                          .fullest = (uint16_t)most_of(a.fullest, b.fullest)};
}

static void resize(struct sweep_map *map, struct allocator *allocator, uint32_t leaves)
{
    for (uint32_t leaf = 0; leaf < map->lap.leaves; leaf++)
        release_small(allocator, map->keys_at[leaf],
                      map->spans[map->lap.leaves + leaf].places * sizeof(uint16_t));
    release(allocator, (void *)map->keys_at);
    release(allocator, map->spans);
    release(allocator, map->crossings);
    map->ways = (uint32_t)most_of(1, least_of(MOST_WAYS, SPARE_CROSSINGS / leaves));
    map->keys_at = (uint16_t **)allocate(allocator, leaves, sizeof *map->keys_at);
    map->spans = allocate(allocator, 2 * (size_t)leaves, sizeof *map->spans);
    map->crossings = allocate(allocator, 2 * (size_t)leaves * map->ways, sizeof *map->crossings);
}

bool sweep_map_update(struct keyspace *keys, struct database *database, struct sweep_plan plan)
{
    struct allocator *allocator = keys->space.arena.allocator;
    if (!database->map)
        database->map = allocate(allocator, 1, sizeof *database->map);
    struct sweep_map *map = database->map;
    const struct table *table = &database->expires;
    const struct lap lap = lap_of(keys, table, plan.rules.sweep, plan.by_slots, map->lap);
    const uint32_t old_size = plan.by_slots ? 0 : table->arrays[0].size;
    const uint32_t new_size = plan.by_slots ? 0 : table->arrays[1].size;
    const uint32_t unmoved_keys = new_size ? table->arrays[0].keys : 0;
    map->is_void |= map->sizes[0] != old_size || map->sizes[1] != new_size ||
                    map->unmoved_keys != unmoved_keys || map->wanted != plan.wanted ||
                    map->lap.leaves != lap.leaves;
    map->offered_turns += plan.turns;
    const int64_t reading_turns = most_of(lap.leaves, table_keys(table) / PLACES_PER_TURN);
    if (map->offered_turns < (map->is_void ? (uint64_t)reading_turns : map->mending_turns))
        return false;
    if (map->lap.leaves != lap.leaves)
        resize(map, allocator, lap.leaves);
    map->lap = lap;
    map->rules = plan.rules;
    map->wanted = plan.wanted;
    map->batch_places = plan.wanted * map->rules.buckets_per_key /
                        (new_size && lap.sweep != SWEEP_LIKE_SCAN ? 2 : 1);
    map->sizes[0] = old_size;
    map->sizes[1] = new_size;
    map->unmoved_keys = unmoved_keys;
    const struct span all = read_span(keys, database, 1);
    map->is_void = false;
    map->offered_turns = map->mending_turns = 0;
    return all.fullest < UINT16_MAX;
}

uint32_t sweep_map_most_keys(const struct sweep_map *map)
{
    return map->wanted + (map->rules.sweep == SWEEP_RANDOM_KEYS ? 0 : map->spans[1].fullest - 1U);
}

struct walk {
    uint64_t most_turns;
    struct sweep_pace pace;
    uint64_t laps;
    uint32_t place;
    struct turn turn;
    uint64_t turns, examined;
    uint32_t most_examined;
};

/* The number of the first turn that may not enter a span. */
static uint64_t turn_limit(const struct walk *walk, const struct span *span)
{
    const double turns = ((double)span->earliest_ms - walk->pace.from_ms) * walk->pace.turns_per_ms;
    return turns >= (double)walk->most_turns ? walk->most_turns : turns > 0 ? (uint64_t)turns : 0;
}

static bool is_same_turn(struct turn a, struct turn b)
{
    return a.keys == b.keys && a.places == b.places;
}

static bool is_last_span(const struct sweep_map *map, uint32_t at, uint32_t first)
{
    return first + map->spans[at].places == map->spans[1].places;
}

/* As cursor_batch in expiry.c, where a batch without keys is followed by another. */
static bool cross_leaf(const struct sweep_map *map, struct walk *walk, uint32_t at, uint32_t first)
{
    const uint16_t *keys_at = map->keys_at[at - map->lap.leaves];
    const uint32_t end = map->spans[at].places;
    const uint64_t limit = turn_limit(walk, &map->spans[at]);
    const bool wraps = map->rules.stops_at_wrap && is_last_span(map, at, first);
    struct turn turn = walk->turn;
    uint32_t place = walk->place - first;
    while (place < end && walk->turns < limit) {
        const uint32_t from = place, in_batch = turn.places % map->batch_places;
        const uint32_t stop = (uint32_t)least_of(end, place + map->batch_places - in_batch);
        do
            turn.keys += keys_at[place++];
        while (place < stop && turn.keys < map->wanted);
        turn.places += place - from;
        if (turn.keys >= map->wanted || (wraps && place == end) ||
            (turn.keys && in_batch + place - from == map->batch_places)) {
            walk->turns++;
            walk->examined += turn.keys;
            walk->most_examined = (uint32_t)most_of(walk->most_examined, turn.keys);
            turn = (struct turn){0};
        }
    }
    walk->turn = turn;
    walk->place = first + place;
    return walk->turns < limit;
}

/* Goes from a place in a span to its end. False if the walk stops on the way. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool cross(struct sweep_map *map, struct walk *walk, uint32_t at, uint32_t first)
{
    struct span *span = &map->spans[at];
    const uint32_t place = walk->place, way = walk->turn.keys & (map->ways - 1);
    const bool ends_lap = is_last_span(map, at, first);
    struct crossing *crossing = &map->crossings[(size_t)at * map->ways + way];
    if (place >= first + span->places)
        return true;
    if (place == first && span->known >> way & 1 && is_same_turn(crossing->entry, walk->turn) &&
        crossing->ends_lap == ends_lap && walk->turns + crossing->turns < turn_limit(walk, span)) {
        walk->place += span->places;
        walk->turn = crossing->exit;
        walk->turns += crossing->turns;
        walk->examined += crossing->examined;
        walk->most_examined = (uint32_t)most_of(walk->most_examined, crossing->most_examined);
        return true;
    }
    const struct walk before = *walk;
    walk->most_examined = 0;
    const bool is_across =
        at >= map->lap.leaves
            ? cross_leaf(map, walk, at, first)
            : cross(map, walk, 2 * at, first) &&
                  cross(map, walk, 2 * at + 1, first + map->spans[2 * (size_t)at].places);
    if (is_across && place == first) {
        *crossing = (struct crossing){before.turn,
                                      walk->turn,
                                      (uint32_t)(walk->turns - before.turns),
                                      (uint32_t)(walk->examined - before.examined),
                                      walk->most_examined,
                                      ends_lap};
        span->known |= UINT32_C(1) << way;
    }
    walk->most_examined = (uint32_t)most_of(walk->most_examined, before.most_examined);
    return is_across;
}

/* Does again, as often as it may, what the walk has done since it was last in this state. */
static void repeat_laps(const struct sweep_map *map, struct walk *walk, const struct walk *since)
{
    const uint64_t limit = turn_limit(walk, &map->spans[1]), turns = walk->turns - since->turns;
    const uint64_t times = walk->turns < limit ? (limit - 1 - walk->turns) / turns : 0;
    walk->laps += times * (walk->laps - since->laps);
    walk->examined += times * (walk->examined - since->examined);
    walk->turns += times * turns;
}

static uint32_t place_in_lap(const struct sweep_map *map, struct lap_place place)
{
    for (uint32_t at = map->lap.leaves + place.leaf; at > 1; at /= 2)
        place.offset += at % 2 ? map->spans[at - 1].places : 0;
    return place.offset;
}

static struct lap_place place_in_leaf(const struct sweep_map *map, uint32_t place)
{
    uint32_t at = 1;
    while (at < map->lap.leaves) {
        at *= 2;
        if (place >= map->spans[at].places)
            place -= map->spans[at++].places;
    }
    return (struct lap_place){at - map->lap.leaves, place};
}

struct sweep_turns sweep_map_follow(const struct keyspace *keys, const struct database *database,
                                    uint64_t most, struct sweep_pace pace)
{
    struct sweep_map *map = database->map;
    struct sweep_cursor cursor = database->cursor;
    struct walk walk = {.most_turns = most, .pace = pace};
    if (map->rules.sweep == SWEEP_RANDOM_KEYS) {
        const uint64_t turns = map->sizes[1] ? 0 : turn_limit(&walk, &map->spans[1]);
        return (struct sweep_turns){turns, turns * map->wanted, turns ? map->wanted : 0, cursor};
    }
    struct lap_place start;
    if (!lap_find(&map->lap, keys, cursor, &start))
        return (struct sweep_turns){.cursor = cursor};
    const uint32_t first = walk.place = place_in_lap(map, start), places = map->spans[1].places;
    /* Brent's way of finding a cycle. */
    struct walk mark = walk;
    for (uint64_t crossed = 1; cross(map, &walk, 1, 0); crossed++) {
        walk.laps++;
        walk.place = 0;
        if (crossed > 1 && walk.turns > mark.turns && is_same_turn(walk.turn, mark.turn))
            repeat_laps(map, &walk, &mark);
        if (!(crossed & (crossed - 1)))
            mark = walk;
    }
    const uint64_t last = walk.laps * places + walk.place - walk.turn.places;
    /* Before Redis 7.2, the cursor counts on from lap to lap. */
    if (map->rules.sweep == SWEEP_LIKE_SCAN)
        cursor = lap_cursor_at(&map->lap, keys, place_in_leaf(map, (uint32_t)(last % places)));
    else
        cursor.bucket += (uint32_t)(last - first);
    return (struct sweep_turns){walk.turns, walk.examined, walk.most_examined, cursor};
}
