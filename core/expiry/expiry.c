#include "core/expiry/expiry.h"

#include "core/expiry/cycle_rules.h"
#include "core/expiry/field_cycles.h"
#include "core/expiry/sampled_cycle.h"
#include "core/keyspace/slot_tables.h"
#include "core/keyspace/sweep_batch.h"
#include "core/node/keys.h"

enum { BATCHES_PER_TIME_CHECK = 16, RANDOM_BATCH_TOLERATES = 5, KEYS_PER_WORD = 64 };

struct cycle {
    enum departure kind;
    struct effort effort;
    int64_t began_ns, budget_us;
    uint64_t batches, examined, deleted;
    struct random random;
};

struct batch_result {
    uint32_t examined, deleted;
    bool wrapped;
};

/* Returns whether the key was stale at `judged_ns`. */
static bool examine(struct node *node, entry_id id, int64_t judged_ns, enum departure kind)
{
    const bool stale =
        key_entry(node, id)->flags & ENTRY_EXPIRES && key_stale_from_ns(node, id) <= judged_ns;
    if (stale)
        key_remove(node, id, kind);
    node->now_ns += stale ? node->settings.delete_cost_ns : node->settings.examine_cost_ns;
    return stale;
}

/* Each cycle draws from a stream of its own, so that leaving out an idle one changes no other. */
static struct batch_result random_batch(struct node *node, struct database *database,
                                        uint32_t wanted, struct cycle *cycle)
{
    struct sampling *sampling = &node->keys.sampling;
    const struct random others = sampling->random;
    sampling->random = cycle->random;
    const int64_t judged_ns = node->now_ns;
    struct batch_result result = {0};
    for (; result.examined < wanted && table_keys(&database->expires); result.examined++)
        result.deleted +=
            examine(node, sample_random_key(sampling, &node->keys.space, &database->expires),
                    judged_ns, cycle->kind);
    cycle->random = sampling->random;
    sampling->random = others;
    return result;
}

static bool pick_batch(struct node *node, struct database *database, uint32_t wanted)
{
    const struct cycle_rules *rules = &node->server->cycle;
    struct keyspace *keys = &node->keys;
    if (!RARELY(keys->slots))
        return sweep_batch(&keys->sampling, &keys->space, &database->expires, rules,
                           &database->cursor.bucket, wanted,
                           (struct sweep_hints){node_unix_ms(node), database->main.arrays});
    keys->sampling.picked.count = 0;
    for (uint32_t left = wanted * rules->buckets_per_key;
         left && keys->sampling.picked.count < wanted; left--)
        if (slot_tables_sweep(keys, &database->cursor))
            return true;
    return false;
}

/* Removing a key waits for its entry, then its bucket, then its chain. Here they wait together. */
static void fetch_doomed(const struct node *node, const struct table *main, const entry_id *ids,
                         uint64_t doomed)
{
    const struct table_space *space = &node->keys.space;
    for (uint64_t left = doomed; left; left &= left - 1) {
        const uint64_t key = key_entry(node, ids[__builtin_ctzll(left)])->key;
        prefetch(key_entry(node, *chain_head(main->arrays, chain_hash(space, key))));
    }
}

/* Most of a batch is alive, and is told so by its deadline alone. */
static struct batch_result cursor_batch(struct node *node, struct database *database,
                                        uint32_t wanted, enum departure kind)
{
    struct batch_result result = {.wrapped = pick_batch(node, database, wanted)};
    const struct id_list picked = node->keys.sampling.picked;
    const struct deadline *deadlines = node->keys.space.arena.deadlines;
    const int64_t judged_ms = node_unix_ms(node), examine_ns = node->settings.examine_cost_ns;
    uint32_t passed = 0, gone = 0;
    for (uint32_t first = 0; first < picked.count; first += KEYS_PER_WORD) {
        uint64_t stale = 0;
        for (uint32_t i = (uint32_t)least_of(first + KEYS_PER_WORD, picked.count); i-- > first;)
            stale = 2 * stale + (deadlines[picked.ids[i]].unix_ms < judged_ms);
        fetch_doomed(node, &database->main, picked.ids + first, stale);
        for (; stale; stale &= stale - 1) {
            const uint32_t at = first + (uint32_t)__builtin_ctzll(stale);
            node->now_ns += (at - passed) * examine_ns;
            passed = at + 1;
            /* While rehashing, a batch can come upon a key twice. */
            if (RARELY(!key_entry(node, picked.ids[at])->flags)) {
                gone++;
                continue;
            }
            key_remove(node, picked.ids[at], kind);
            node->now_ns += node->settings.delete_cost_ns;
            result.deleted++;
        }
    }
    node->now_ns += (picked.count - passed) * examine_ns;
    result.examined = picked.count - gone;
    return result;
}

static void expire_database(struct node *node, uint8_t db, struct cycle *cycle)
{
    struct database *database = &node->keys.databases[db];
    const struct cycle_rules *rules = &node->server->cycle;
    const bool at_random = rules->sweep == SWEEP_RANDOM_KEYS;
    for (bool again = true; again;) {
        cycle->batches++;
        const uint32_t keys = table_keys(&database->expires), cursor = database->cursor.bucket;
        if (!keys)
            return;
        if (is_sparse(node, &database->expires)) {
            database->cursor.bucket = rules->stops_at_wrap ? 0 : cursor;
            return;
        }
        const uint32_t wanted = keys < cycle->effort.batch_keys ? keys : cycle->effort.batch_keys;
        const struct batch_result batch = at_random
                                              ? random_batch(node, database, wanted, cycle)
                                              : cursor_batch(node, database, wanted, cycle->kind);
        cycle->examined += batch.examined;
        cycle->deleted += batch.deleted;
        OBSERVE(node, .what = SEEN_BATCH, .departure = cycle->kind, .db = db, .cursor = cursor,
                .examined = batch.examined, .deleted = batch.deleted,
                .tolerated_percent = at_random
                                         ? 100 * RANDOM_BATCH_TOLERATES / cycle->effort.batch_keys
                                         : cycle->effort.tolerated_percent);

        if (cycle->batches % BATCHES_PER_TIME_CHECK == 0 &&
            (node->now_ns - cycle->began_ns) / NS_PER_US > cycle->budget_us) {
            node->cycle.timed_out = true;
            node->stats.cycles_timed_out++;
            return;
        }
        if (at_random)
            again = batch.deleted > RANDOM_BATCH_TOLERATES;
        else
            again = !batch.wrapped && (!batch.examined || batch.deleted * 100 / batch.examined >
                                                              cycle->effort.tolerated_percent);
    }
}

static void expire_sampled_database(struct node *node, uint8_t db, struct cycle *cycle)
{
    const bool at_random = node->server->cycle.sweep == SWEEP_RANDOM_KEYS;
    const struct cycle_limits limits = {
        cycle->effort.batch_keys,
        at_random ? 100 * RANDOM_BATCH_TOLERATES / cycle->effort.batch_keys
                  : cycle->effort.tolerated_percent,
        cycle->began_ns + cycle->budget_us * NS_PER_US, cycle->kind == EXPIRED_SLOW};
    if (is_sparse(node, &node->keys.databases[db].expires))
        return;
    const struct sampled_turn turn = sampled_cycle_turn(node, &node->keys.databases[db], &limits);
    cycle->examined += turn.examined;
    cycle->deleted += turn.deleted;
    node->cycle.timed_out = turn.timed_out;
    node->stats.cycles_timed_out += turn.timed_out;
}

/* Towards the next look at the clock. Valkey 9 does not create a database until it is used. */
static bool counts_unused_databases(const struct node *node)
{
    return !server_is_since(node->server, SINCE_VALKEY(900));
}

static void expire_keys(struct node *node, struct cycle *cycle)
{
    struct cycle_state *state = &node->cycle;
    const uint32_t databases = (uint32_t)node->settings.databases;
    uint32_t turns = turns_per_cycle(node);
    state->timed_out = false;
    for (uint32_t visited = 0; visited < databases && turns && !state->timed_out; visited++) {
        const uint32_t db = state->next_db;
        state->next_db = db + 1 < databases ? db + 1 : 0;
        if (field_cycles_have_work(node) && !node->server->is_valkey)
            field_cycles_take_turn(node, cycle->kind == EXPIRED_SLOW);
        const bool has_deadlines =
            db < MAX_DATABASES && table_keys(&node->keys.databases[db].expires);
        turns -= has_deadlines || !node->server->cycle.stops_at_wrap;
        if (has_deadlines)
            (node->settings.sample_rate < 1 ? expire_sampled_database
                                            : expire_database)(node, (uint8_t)db, cycle);
        else if (counts_unused_databases(node) ||
                 (db < MAX_DATABASES && node->keys.databases[db].tallies))
            cycle->batches++;
    }
    update_estimate(state, cycle->examined ? (double)cycle->deleted / (double)cycle->examined : 0);
}

/* Servers have the second condition too, but compare a fraction with a percentage, so that it never
 * holds. --fast-gate stale makes the comparison that was meant. */
static bool keys_need_fast(const struct node *node)
{
    return node->cycle.timed_out ||
           (node->settings.fast_gate == FAST_GATE_STALE &&
            node->cycle.stale_estimate * 100 >= effort_of(node).tolerated_percent);
}

/* Valkey's two jobs. The second has what time the first has left. */
static void expire_keys_and_fields(struct node *node, struct cycle *cycle)
{
    const struct cycle_limits limits = {cycle->effort.batch_keys, cycle->effort.tolerated_percent,
                                        cycle->began_ns + cycle->budget_us * NS_PER_US,
                                        cycle->kind == EXPIRED_SLOW};
    const bool fields_first = field_indexes_of(node)->goes_first;
    field_indexes_of(node)->goes_first = !fields_first;
    if (fields_first)
        field_cycles_sweep(node, &limits);
    if (node->now_ns < limits.until_ns && (limits.is_slow || keys_need_fast(node)))
        expire_keys(node, cycle);
    if (!fields_first)
        field_cycles_sweep(node, &limits);
}

/* As activeExpireCycle. */
static void run_cycle(struct node *node, enum departure kind)
{
    struct cycle cycle = {.kind = kind, .effort = effort_of(node), .began_ns = node->now_ns};
    cycle.random = random_stream(node->keys.space.salt + kind, (uint64_t)node->now_ns);
    cycle.budget_us =
        kind == EXPIRED_SLOW ? cycle.effort.slow_budget_us : cycle.effort.fast_budget_us;
    if (field_indexes_of(node) && node->server->is_valkey)
        expire_keys_and_fields(node, &cycle);
    else
        expire_keys(node, &cycle);
    node_stalled(node, kind == EXPIRED_SLOW ? STALL_SLOW : STALL_FAST, cycle.began_ns);
    OBSERVE(node, .what = SEEN_CYCLE, .departure = kind, .examined = cycle.examined,
            .deleted = cycle.deleted, .elapsed_ns = node->now_ns - cycle.began_ns,
            .budget_ns = cycle.budget_us * NS_PER_US);
}

void expiry_slow_cycle(struct node *node)
{
    if (runs_cycles(node))
        run_cycle(node, EXPIRED_SLOW);
    if (field_cycles_have_work(node))
        field_cycles_rehash(node);
}

bool expiry_fast_is_armed(const struct node *node)
{
    return !node->is_replica && node->settings.expiry == EXPIRY_REDIS &&
           (keys_need_fast(node) || field_cycles_timed_out(node));
}

void expiry_fast_cycle(struct node *node)
{
    if (node->now_ns < node->cycle.next_fast_ns || !expiry_fast_is_armed(node))
        return;
    node->cycle.next_fast_ns = node->now_ns + 2 * effort_of(node).fast_budget_us * NS_PER_US;
    run_cycle(node, EXPIRED_FAST);
}

static int64_t next_key_timer_ns(const struct node *node)
{
    return node->timers.count ? (int64_t)heap_first(&node->timers)->tiebreak : INT64_MAX;
}

int64_t expiry_next_timer_ns(const struct node *node)
{
    if (node->is_replica)
        return INT64_MAX;
    const int64_t field_ns = field_cycles_have_work(node) ? field_cycles_next_ns(node) : INT64_MAX;
    if (node->settings.expiry == EXPIRY_TIMER)
        return least_of(field_ns, next_key_timer_ns(node));
    return runs_cycles(node) && field_ns > node->now_ns ? field_ns : INT64_MAX;
}

void expiry_fire_timers(struct node *node)
{
    const int64_t began_ns = node->now_ns;
    if (node->settings.expiry != EXPIRY_TIMER || expiry_next_timer_ns(node) > began_ns)
        return;
    while (next_key_timer_ns(node) <= node->now_ns)
        examine(node, heap_first(&node->timers)->id, node->now_ns, EXPIRED_TIMER);
    field_cycles_fire_timers(node);
    node_stalled(node, STALL_TIMERS, began_ns);
}

bool expiry_scan(struct node *node, struct scan *scan, uint32_t count)
{
    const int64_t began_ns = node->now_ns;
    struct id_list *picked = &node->keys.sampling.picked;
    picked->count = 0;
    while (picked->count < count && scan->db < MAX_DATABASES) {
        sweep_like_scan(&node->keys.sampling, &node->keys.space,
                        &node->keys.databases[scan->db].main, &scan->cursor);
        scan->db += scan->cursor == 0;
    }
    for (uint32_t i = 0; i < picked->count; i++)
        examine(node, picked->ids[i], began_ns, EXPIRED_LAZY);
    node_stalled(node, STALL_OTHER, began_ns);
    return scan->db < MAX_DATABASES;
}
