/* An expiry cycle over a sample of the keys, under --sample-rate.
 *
 * The real cycle goes on until a batch of twenty has few stale keys. A sample cannot do the same:
 * twenty of its keys stand for thousands. But how far the real cycle gets is known on average. If a
 * share p of the keys ahead of the cursor is stale, a batch is the last with a chance s(p), and
 * each cycle has exactly one last batch. So a cycle here is given its share of one stop, and each
 * key that it examines uses up a twentieth of s(p). The share p comes from a look ahead, which
 * deletes nothing. A key takes the time of all those that it stands for, so budgets run out as they
 * do. */
#ifndef CORE_EXPIRY_SAMPLED_CYCLE_H
#define CORE_EXPIRY_SAMPLED_CYCLE_H

#include "core/expiry/field_cycles.h"

struct sampled_turn {
    uint64_t examined, deleted;
    bool timed_out;
};

/* The stops that a database is owed once it has been given so many more turns. */
double sampled_stops_due(const struct node *node, const struct database *database, uint64_t turns);

/* One database's turn. */
struct sampled_turn sampled_cycle_turn(struct node *node, struct database *database,
                                       const struct cycle_limits *limits);

#endif
