#include "core/expiry/idle_cycles.h"

#include "core/expiry/cycle_rules.h"
#include "core/expiry/expiry.h"
#include "core/expiry/field_cycles.h"
#include "core/expiry/sampled_cycle.h"
#include "core/keyspace/sweep_map.h"

#include <math.h>

enum { LEAST_MAPPED_TICKS = 2, LEAST_TICKS_FOR_MORE = 32 };

/* A database that has deadlines, and so takes turns. */
struct taker {
    uint8_t db;
    bool is_sparse;
    uint32_t rank; /* its place in the rotation, from the next turn on */
    struct sweep_turns turns;
};

struct rotation {
    uint64_t size, turns_per_cycle;
    uint32_t count;
    struct taker takers[MAX_DATABASES];
};

static void find_rotation(const struct node *node, struct rotation *rotation)
{
    const struct keyspace *keys = &node->keys;
    const uint32_t databases = (uint32_t)node->settings.databases, next = node->cycle.next_db;
    const bool passes_empty = node->server->cycle.stops_at_wrap;
    uint32_t first = 0;
    while (first < keys->open_count && keys->open[first] < next)
        first++;
    rotation->count = 0;
    for (uint32_t i = first; i < first + keys->open_count; i++) {
        const uint8_t db = keys->open[i < keys->open_count ? i : i - keys->open_count];
        const struct table *table = &keys->databases[db].expires;
        if (db >= databases || !table_keys(table))
            continue;
        const uint32_t rank = passes_empty ? rotation->count : db - next + (db < next) * databases;
        rotation->takers[rotation->count++] =
            (struct taker){.db = db, .is_sparse = is_sparse(node, table), .rank = rank};
    }
    rotation->size = passes_empty ? rotation->count : databases;
    rotation->turns_per_cycle = (uint64_t)least_of((int64_t)rotation->size, turns_per_cycle(node));
}

static uint64_t turns_in(const struct rotation *rotation, const struct taker *taker,
                         uint64_t cycles)
{
    return (cycles * rotation->turns_per_cycle + rotation->size - 1 - taker->rank) / rotation->size;
}

/* Under --sample-rate a turn is given its share of one stop (see sampled_cycle.h), and a turn on
 * the map uses up a whole one. Otherwise the two are the same. */
static uint64_t stops_in(const struct node *node, const struct rotation *rotation,
                         const struct taker *taker, uint64_t cycles)
{
    const double due = sampled_stops_due(node, &node->keys.databases[taker->db],
                                         turns_in(rotation, taker, cycles));
    return (uint64_t)fmax(0, ceil(due));
}

static struct sweep_plan plan_for(const struct node *node, const struct table *expires,
                                  uint64_t turns)
{
    struct sweep_plan plan = {node->server->cycle, .wanted = effort_of(node).batch_keys,
                              .turns = turns};
    if (node->settings.sample_rate < 1) {
        /* The end of a lap cuts short one of the many turns that a stop is shared by. */
        plan.rules.stops_at_wrap = false;
    } else {
        plan.by_slots = node->keys.slots != NULL;
        plan.wanted = (uint32_t)least_of(plan.wanted, table_keys(expires));
    }
    return plan;
}

/* Returns the most that a cycle can take, or -1 if that is not known. */
static int64_t update_maps(struct node *node, const struct rotation *rotation, uint64_t ticks)
{
    int64_t most_keys = 0;
    bool is_known = true;
    for (const struct taker *taker = rotation->takers; taker < rotation->takers + rotation->count;
         taker++) {
        struct database *database = &node->keys.databases[taker->db];
        if (taker->is_sparse)
            continue;
        const struct sweep_plan plan =
            plan_for(node, &database->expires, stops_in(node, rotation, taker, ticks));
        if (sweep_map_update(&node->keys, database, plan))
            most_keys = most_of(most_keys, sweep_map_most_keys(database->map));
        else
            is_known = false;
    }
    most_keys *= least_of(rotation->count, (int64_t)rotation->turns_per_cycle);
    return is_known ? most_keys * node->settings.examine_cost_ns : -1;
}

/* It errs late by a cycle, if they do not all have a turn in each. */
static struct sweep_pace pace_of(const struct node *node, const struct rotation *rotation,
                                 int64_t first_ns, int64_t tick_ns)
{
    const double share = (double)rotation->turns_per_cycle / (double)rotation->size;
    const int64_t from_ns = node->settings.start_unix_ns + first_ns + (share < 1 ? tick_ns : 0);
    return (struct sweep_pace){(double)from_ns / NS_PER_MS,
                               share * node->settings.sample_rate * NS_PER_MS / (double)tick_ns};
}

/* Works out each database's turns, for as many of the ticks as none of them may find a stale key
 * in. Returns that number. */
static uint64_t follow_cursors(struct node *node, struct rotation *rotation, uint64_t ticks,
                               struct sweep_pace pace)
{
    /* When one stops short, those before it have gone too far, and are followed again. */
    for (uint32_t i = 0, agreeing = 0; ticks && agreeing < rotation->count;
         i = (i + 1) % rotation->count, agreeing++) {
        struct taker *taker = &rotation->takers[i];
        const struct database *database = &node->keys.databases[taker->db];
        const uint64_t turns = stops_in(node, rotation, taker, ticks);
        const bool rewinds = turns && node->server->cycle.stops_at_wrap;
        taker->turns = taker->is_sparse
                           ? (struct sweep_turns){.count = turns,
                                                  .cursor = rewinds ? (struct sweep_cursor){0}
                                                                    : database->cursor}
                           : sweep_map_follow(&node->keys, database, turns, pace);
        if (taker->turns.count < turns) {
            const double safe_turns =
                ((double)taker->turns.count - sampled_stops_due(node, database, 0)) /
                node->settings.sample_rate;
            const uint64_t safe_ticks =
                ((uint64_t)safe_turns * rotation->size + taker->rank) / rotation->turns_per_cycle;
            ticks = safe_ticks < ticks ? safe_ticks : ticks - 1;
            agreeing = 0;
        }
    }
    return ticks;
}

/* Returns the time that the cycles take. */
static int64_t take_turns(struct node *node, const struct rotation *rotation, uint64_t cycles)
{
    struct cycle_state *state = &node->cycle;
    int64_t examined = 0, most_examined = 0;
    for (uint32_t i = 0; i < rotation->count; i++) {
        const struct taker *taker = &rotation->takers[i];
        struct database *database = &node->keys.databases[taker->db];
        if (taker->turns.count)
            database->cursor = taker->turns.cursor;
        database->stops_due = sampled_stops_due(node, database, turns_in(rotation, taker, cycles)) -
                              (double)taker->turns.count;
        examined += (int64_t)taker->turns.examined;
        most_examined = most_of(most_examined, taker->turns.most_examined);
    }
    /* With fewer takers than turns, a cycle goes round all the databases. */
    if (rotation->size >= turns_per_cycle(node)) {
        const uint64_t last = (cycles * rotation->turns_per_cycle - 1) % rotation->size;
        const uint64_t db =
            node->server->cycle.stops_at_wrap ? rotation->takers[last].db : state->next_db + last;
        state->next_db = (uint32_t)((db + 1) % (uint64_t)node->settings.databases);
    }
    for (uint64_t i = 0; i < cycles && state->stale_estimate > 0; i++)
        update_estimate(state, 0);
    struct stall_time *time = &node->stats.stalls[STALL_SLOW];
    const int64_t cost_ns = node->settings.examine_cost_ns;
    examined = llround((double)examined / node->settings.sample_rate);
    time->count += cycles;
    time->total_ns += examined * cost_ns;
    time->longest_ns =
        most_of(time->longest_ns, most_of(most_examined, examined / (int64_t)cycles) * cost_ns);
    return examined * cost_ns;
}

static uint64_t skippable_ticks(struct node *node, struct rotation *rotation, struct ticks ticks)
{
    const int64_t span_ns = ticks.latest_ns - ticks.next_ns;
    const uint64_t most = (uint64_t)(span_ns / ticks.period_ns);
    const double rate = node->settings.sample_rate;
    const bool has_deadlines = node->keys.deadline_count;
    /* An observer is shown every batch. */
    if (node->cycle.timed_out || expiry_fast_is_armed(node) ||
        field_cycles_next_ns(node) <= node->now_ns ||
        (has_deadlines && (node->observer.see || (double)most * rate < LEAST_MAPPED_TICKS)))
        return 0;
    find_rotation(node, rotation);
    if (!rotation->count)
        return most;
    const int64_t cycle_ns = update_maps(node, rotation, most);
    if (cycle_ns < 0 || cycle_ns > effort_of(node).slow_budget_us * NS_PER_US)
        return 0;
    const int64_t tick_ns = ticks.period_ns + cycle_ns;
    /* A sample's last turn on the map is taken whole, before all of its ticks have come. */
    const int64_t spare_ns = rate < 1 ? llround((double)cycle_ns / rate) : 0;
    return follow_cursors(node, rotation, (uint64_t)(most_of(0, span_ns - spare_ns) / tick_ns),
                          pace_of(node, rotation, ticks.next_ns, tick_ns));
}

struct ticks idle_cycles_skip(struct node *node, struct ticks ticks)
{
    if (field_cycles_have_work(node) && field_cycles_must_rehash(node))
        return ticks;
    if (!runs_cycles(node)) {
        ticks.count = (uint64_t)((ticks.latest_ns - ticks.next_ns) / ticks.period_ns);
        ticks.next_ns += (int64_t)ticks.count * ticks.period_ns;
        return ticks;
    }
    /* Each round allows for the slowest cycles that there can be, and so leaves some time over. */
    for (uint64_t count = UINT64_MAX; count >= LEAST_TICKS_FOR_MORE;) {
        struct rotation rotation;
        count = skippable_ticks(node, &rotation, ticks);
        ticks.next_ns += (int64_t)count * ticks.period_ns;
        ticks.next_ns += count ? take_turns(node, &rotation, count) : 0;
        ticks.count += count;
    }
    return ticks;
}
