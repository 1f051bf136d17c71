/* The expires table of database 0, in columns of neighbouring buckets. */
#include "lab/module/view.h"

#include "core/node/keys.h"
#include "lab/module/host.h"

enum { COLUMNS = 64 };

struct state {
    bool is_shown;
    uint32_t cursor_before;
    uint32_t expired[EXPIRED_TIMER + 1][COLUMNS];
    uint64_t batches; /* of the cycle under way */
    struct observation last_batch;
};

/* While the table is being rehashed, of the array that has most of the keys. */
static uint32_t bucket_count(const struct node *node)
{
    const struct bucket_array *arrays = node->keys.databases[0].expires.arrays;
    const uint32_t size = arrays[arrays[1].keys > arrays[0].keys].size;
    return size ? size : 1;
}

static uint32_t column_of(const struct node *node, entry_id id)
{
    const uint32_t buckets = bucket_count(node);
    const uint64_t bucket = table_hash(&node->keys.space, key_entry(node, id)->key) % buckets;
    return (uint32_t)(bucket * COLUMNS / buckets);
}

static void begin(void *context, const struct node *node)
{
    *(struct state *)context =
        (struct state){.is_shown = true, .cursor_before = node->keys.databases[0].cursor.bucket};
    put_list("cycles");
}

static void put_cycle(const struct state *state, const struct node *node,
                      const struct observation *cycle)
{
    put_object(NULL);
    put_text("kind", cycle->departure == EXPIRED_FAST ? "fast" : "slow");
    put_number("began", (double)(node->now_ns - cycle->elapsed_ns) / 1e9);
    put_number("took", (double)cycle->elapsed_ns / 1e9);
    put_number("budget", (double)cycle->budget_ns / 1e9);
    put_number("timedOut", node->cycle.timed_out);
    put_number("examined", (double)cycle->examined);
    put_number("deleted", (double)cycle->deleted);
    put_number("batches", (double)state->batches);
    put_object("lastBatch");
    put_number("examined", (double)state->last_batch.examined);
    put_number("deleted", (double)state->last_batch.deleted);
    put_number("toleratedPercent", state->last_batch.tolerated_percent);
    put_end();
    put_end();
}

static void see(void *context, const struct node *node, const struct observation *seen)
{
    struct state *state = context;
    if (!state->is_shown)
        return;
    if (seen->what == SEEN_DEPARTURE && seen->departure <= EXPIRED_TIMER) {
        state->expired[seen->departure][column_of(node, seen->id)]++;
    } else if (seen->what == SEEN_BATCH) {
        state->batches++;
        state->last_batch = *seen;
    } else if (seen->what == SEEN_CYCLE) {
        put_cycle(state, node, seen);
        state->batches = 0;
    }
}

static void put_columns(const char *name, const uint32_t counts[COLUMNS])
{
    put_list(name);
    for (size_t i = 0; i < COLUMNS; i++)
        put_number(NULL, counts[i]);
    put_end();
}

static void end(void *context, const struct node *node)
{
    struct state *state = context;
    state->is_shown = false;
    put_end();
    uint32_t live[COLUMNS] = {0}, stale[COLUMNS] = {0};
    for (entry_id id = 0; (id = arena_next(&node->keys.space.arena, id));)
        if (key_deadline_ms(node, id) != NO_DEADLINE)
            (key_is_stale(node, id) ? stale : live)[column_of(node, id)]++;
    put_object("columns");
    put_columns("live", live);
    put_columns("stale", stale);
    put_columns("lazy", state->expired[EXPIRED_LAZY]);
    put_columns("slow", state->expired[EXPIRED_SLOW]);
    put_columns("fast", state->expired[EXPIRED_FAST]);
    put_columns("timer", state->expired[EXPIRED_TIMER]);
    put_end();
    put_number("buckets", bucket_count(node));
    if (node->server->cycle.sweep != SWEEP_IN_ORDER)
        return;
    const uint32_t cursor = node->keys.databases[0].cursor.bucket;
    put_object("cursor");
    put_number("bucket", cursor % bucket_count(node));
    put_number("moved", cursor - state->cursor_before);
    put_end();
}

const struct view table_view = {sizeof(struct state), begin, NULL, see, end};
