#include "core/expiry/sampled_cycle.h"

#include "core/node/keys.h"

#include <math.h>

/* A longer look is less noisy, but reaches keys that the cursor has passed more lately. */
enum { LEAST_LOOK = 16, MOST_LOOK = 256, LOOKS_PER_TABLE = 8 };

static void sweep(struct node *node, struct database *database, uint32_t *cursor)
{
    (node->server->cycle.sweep == SWEEP_LIKE_SCAN ? sweep_like_scan : sweep_in_order)(
        &node->keys.sampling, &node->keys.space, &database->expires, cursor);
}

static double stale_share_ahead(struct node *node, struct database *database, uint32_t look)
{
    const struct id_list *picked = &node->keys.sampling.picked;
    const bool at_random = node->server->cycle.sweep == SWEEP_RANDOM_KEYS;
    uint32_t cursor =
        at_random ? (uint32_t)random_next(&node->keys.sampling.random) : database->cursor.bucket;
    uint32_t stale = node->keys.sampling.picked.count = 0;
    while (picked->count < look)
        sweep(node, database, &cursor);
    for (uint32_t i = 0; i < picked->count; i++)
        stale += key_is_stale(node, picked->ids[i]);
    return (double)stale / picked->count;
}

/* That a batch has no more stale keys than are tolerated. */
static double chance_to_stop(const struct cycle_limits *limits, double stale_share)
{
    const uint32_t keys = limits->batch_keys;
    double chance = 0, ways = 1;
    for (uint32_t stale = 0; stale * 100 / keys <= limits->tolerated_percent; stale++) {
        chance += ways * pow(stale_share, stale) * pow(1 - stale_share, keys - stale);
        ways *= (double)(keys - stale) / (stale + 1);
    }
    return chance;
}

static void examine_next(struct node *node, struct database *database, enum departure kind,
                         struct sampled_turn *turn)
{
    struct id_list *picked = &node->keys.sampling.picked;
    picked->count = 0;
    if (node->server->cycle.sweep == SWEEP_RANDOM_KEYS) {
        const entry_id id =
            sample_random_key(&node->keys.sampling, &node->keys.space, &database->expires);
        picked->ids[0] = id;
        picked->count = 1;
    } else {
        sweep(node, database, &database->cursor.bucket);
    }
    for (uint32_t i = 0; i < picked->count; i++) {
        const bool stale = key_is_stale(node, picked->ids[i]);
        if (stale)
            key_remove(node, picked->ids[i], kind);
        turn->examined++;
        turn->deleted += stale;
        const int64_t cost_ns =
            stale ? node->settings.delete_cost_ns : node->settings.examine_cost_ns;
        node->now_ns += (int64_t)((double)cost_ns / node->settings.sample_rate);
    }
}

double sampled_stops_due(const struct node *node, const struct database *database, uint64_t turns)
{
    return fmin(0, database->stops_due) + (double)turns * node->settings.sample_rate;
}

struct sampled_turn sampled_cycle_turn(struct node *node, struct database *database,
                                       const struct cycle_limits *limits)
{
    struct sampled_turn turn = {0};
    double stops_per_key = 0;
    database->stops_due = sampled_stops_due(node, database, 1);
    for (uint64_t next_look = 0; database->stops_due > 0 && table_keys(&database->expires);) {
        if ((turn.timed_out = node->now_ns > limits->until_ns))
            break;
        if (turn.examined >= next_look) {
            const uint32_t keys = table_keys(&database->expires);
            const uint32_t look = (uint32_t)least_of(
                keys, least_of(most_of(keys / LOOKS_PER_TABLE, LEAST_LOOK), MOST_LOOK));
            stops_per_key = chance_to_stop(limits, stale_share_ahead(node, database, look)) /
                            limits->batch_keys;
            next_look = turn.examined + look / 4 + 1;
        }
        const uint64_t before = turn.examined;
        examine_next(node, database, limits->is_slow ? EXPIRED_SLOW : EXPIRED_FAST, &turn);
        database->stops_due -= stops_per_key * (double)(turn.examined - before);
        if (node->server->cycle.stops_at_wrap && !database->cursor.bucket)
            break;
    }
    return turn;
}
