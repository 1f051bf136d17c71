#include "core/loop/cron.h"

#include "core/expiry/expiry.h"
#include "core/expiry/idle_cycles.h"
#include "core/keyspace/slot_tables.h"
#include "core/loop/defrag.h"
#include "core/node/keys.h"
#include "core/node/process.h"

enum { MOST_HZ = 500, CLIENTS_PER_TICK = 200, DATABASES_PER_TICK = 16, STEPS_PER_TIME_CHECK = 100 };

static int64_t effective_hz(const struct node *node)
{
    const struct settings *settings = &node->settings;
    const bool is_dynamic = settings->dynamic_hz && !node->server->has_fixed_hz;
    int64_t hz = settings->hz;
    while (is_dynamic && hz < MOST_HZ && settings->clients >= (CLIENTS_PER_TICK + 1) * hz)
        hz *= 2;
    return hz < MOST_HZ ? hz : MOST_HZ;
}

int64_t cron_period_ns(const struct node *node)
{
    return 1000 / (int32_t)node->hz * NS_PER_MS;
}

/* The tables in use, each database's main one first. NULL past the end. */
static const struct table *table_at(const struct node *node, uint32_t index)
{
    if (index >= 2 * node->keys.open_count)
        return NULL;
    const struct database *database = &node->keys.databases[node->keys.open[index / 2]];
    return index % 2 ? &database->expires : &database->main;
}

static void pass_resize_turns(struct node *node, uint64_t ticks)
{
    const uint64_t databases = (uint64_t)node->settings.databases;
    if (node->keys.slots)
        slot_tables_pass_ticks(&node->keys, ticks);
    if (databases > DATABASES_PER_TICK)
        node->next_resize_db =
            (uint32_t)((node->next_resize_db + ticks * DATABASES_PER_TICK) % databases);
}

static void resize_tables(struct node *node)
{
    const uint32_t first = node->next_resize_db;
    struct table *table;
    for (uint32_t i = 0; (table = (struct table *)table_at(node, i)); i++) {
        const uint32_t db = node->keys.open[i / 2];
        const uint32_t turn = db - first + (db < first ? (uint32_t)node->settings.databases : 0);
        const uint32_t size =
            turn < DATABASES_PER_TICK ? table_cron_size(&node->keys.space, table) : 0;
        if (size)
            table_resize(&node->keys.space, table, size);
    }
    if (node->keys.slots)
        slot_tables_resize(&node->keys);
    pass_resize_turns(node, 1);
    node_note_peak(node);
}

/* The database's own tables then stand for none of the server's, and take none of its time. */
static void rehash_slot_tables(struct node *node)
{
    const int64_t cost_ns = node->settings.rehash_cost_ns;
    const uint64_t most_steps = cost_ns ? (uint64_t)(NS_PER_MS / cost_ns) + 1 : UINT64_MAX;
    node->now_ns += (int64_t)slot_tables_rehash(&node->keys, most_steps) * cost_ns;
    struct table *table;
    for (uint32_t i = 0; (table = (struct table *)table_at(node, i)); i++)
        table_rehash(&node->keys.space, table, UINT32_MAX);
}

static void rehash_tables(struct node *node)
{
    const bool shared = node->keys.space.rules->shares_rehash_budget;
    /* Older servers compare whole milliseconds, and so stop when the clock has turned twice. */
    const int64_t until_ns =
        shared ? node->now_ns + NS_PER_MS
               : (node_unix_ms(node) + 2) * NS_PER_MS - node->settings.start_unix_ns;
    struct table *table;
    for (uint32_t i = 0; (table = (struct table *)table_at(node, i)); i++) {
        if (!table_is_rehashing(table))
            continue;
        while (table_is_rehashing(table) && node->now_ns < until_ns) {
            table_rehash(&node->keys.space, table, STEPS_PER_TIME_CHECK);
            node->now_ns += STEPS_PER_TIME_CHECK * node->settings.rehash_cost_ns;
        }
        if (!shared)
            return;
    }
}

/* As serverCron and databasesCron. */
void cron_tick(struct node *node)
{
    const int64_t hz = effective_hz(node);
    if (hz != node->hz) {
        node->hz = hz;
        node_read_clocks(node);
    }
    node_cache_lru_clock(node);
    if (node->ledger.heap)
        process_tick(node);
    expiry_slow_cycle(node);
    if (node->ledger.heap)
        defrag_cycle(node);
    if (node->keys.space.forked)
        return;
    resize_tables(node);
    if (node->keys.space.rehashing && node->settings.active_rehashing)
        (node->keys.slots ? rehash_slot_tables : rehash_tables)(node);
}

static bool is_idle(const struct node *node)
{
    if (node->hz != effective_hz(node) || (node->ledger.heap && !defrag_is_idle(node)))
        return false;
    if (node->keys.space.forked)
        return true;
    const struct table *table;
    for (uint32_t i = 0; (table = table_at(node, i)); i++)
        if (table_cron_size(&node->keys.space, table))
            return false;
    return !node->keys.space.rehashing || !node->settings.active_rehashing;
}

int64_t cron_skip_ticks(struct node *node, int64_t first_ns, int64_t latest_ns)
{
    if (!is_idle(node))
        return first_ns;
    const int64_t period_ns = cron_period_ns(node);
    if (node->keys.slots && !node->keys.space.forked) {
        const uint64_t most = (uint64_t)((latest_ns - first_ns) / period_ns);
        const uint64_t quiet = slot_tables_quiet_ticks(&node->keys, most);
        latest_ns = quiet < most ? first_ns + (int64_t)quiet * period_ns : latest_ns;
    }
    const struct ticks ticks =
        idle_cycles_skip(node, (struct ticks){first_ns, latest_ns, period_ns, 0});
    if (!node->keys.space.forked)
        pass_resize_turns(node, ticks.count);
    return ticks.next_ns;
}
