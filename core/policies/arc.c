/* ARC (Megiddo and Modha, FAST 2003). Keys used once and keys used again are two LRU queues, each
 * with the ghosts of its victims. A ghost that comes back shows that its queue was too short, and
 * moves the target size of the first queue. */
#include "core/policies/ghosts.h"
#include "core/policies/queue.h"

#include <math.h>

enum { AGAIN, ONCE };

struct arc {
    struct ghosts ghosts[2];
    double target;
    bool was_ghost[2]; /* of the key about to be added */
};

static void prepare(const struct keyspace *keyspace, const uint64_t *names, size_t count)
{
    ghosts_prefetch(((const struct arc *)keyspace->order_state)->ghosts, 2, names, count);
}

static void expect(struct keyspace *keyspace, uint64_t name)
{
    struct arc *arc = keyspace->order_state;
    const double before[2] = {(double)arc->ghosts[0].weight, (double)arc->ghosts[1].weight};
    const double once = (double)ghosts_take(&arc->ghosts[ONCE], name);
    const double again = once > 0 ? 0 : (double)ghosts_take(&arc->ghosts[AGAIN], name);
    arc->was_ghost[ONCE] = once > 0;
    arc->was_ghost[AGAIN] = again > 0;
    if (once > 0)
        arc->target = fmin(arc->target + once * fmax(before[AGAIN] / before[ONCE], 1),
                           (double)weight_capacity(keyspace));
    else if (again > 0)
        arc->target = fmax(arc->target - again * fmax(before[ONCE] / before[AGAIN], 1), 0);
}

/* The paper makes room among the ghosts first. Doing so afterwards drops the same ones, and also
 * works when keys differ in size. */
static void add(struct keyspace *keyspace, entry_id id)
{
    struct arc *arc = keyspace->order_state;
    queue_push(keyspace, arc->was_ghost[ONCE] || arc->was_ghost[AGAIN] ? AGAIN : ONCE, id);
    arc->was_ghost[ONCE] = arc->was_ghost[AGAIN] = false;
    const int64_t capacity = weight_capacity(keyspace), once = queue_weight(keyspace, ONCE);
    ghosts_trim(&arc->ghosts[ONCE], capacity - once);
    ghosts_trim(&arc->ghosts[AGAIN],
                2 * capacity - once - arc->ghosts[ONCE].weight - queue_weight(keyspace, AGAIN));
}

static void promote(struct keyspace *keyspace, entry_id id)
{
    queue_remove(keyspace, id);
    queue_push(keyspace, AGAIN, id);
}

static entry_id take_victim(struct keyspace *keyspace)
{
    struct arc *arc = keyspace->order_state;
    const double once = (double)queue_weight(keyspace, ONCE);
    const bool over_target = once > arc->target || (once == arc->target && arc->was_ghost[AGAIN]);
    const uint8_t from = (once > 0 && over_target) || !queue_count(keyspace, AGAIN) ? ONCE : AGAIN;
    const entry_id id = queue_pop(keyspace, from);
    ghosts_add(keyspace, &arc->ghosts[from], id);
    return id;
}

const struct order arc_order = {
    .state_bytes = sizeof(struct arc),
    .add = add,
    .touch = promote,
    .remove = queue_remove,
    .take_victim = take_victim,
    .expect = expect,
    .reweigh = queue_reweigh,
    .prepare = prepare,
    .queue_count = 2,
    .requeues_hits = true,
};
