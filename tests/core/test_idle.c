#include "core/request/slot.h"
#include "tests/support/rig.h"

#include <stdio.h>

#define PICK(random, ...) \
    ((const int[]){__VA_ARGS__})[random_below(random, COUNT_OF(((const int[]){__VA_ARGS__})))]

/* With an observer, every tick is run while any key has a deadline. */
static void watch(void *context, const struct node *node, const struct observation *seen)
{
    (void)context, (void)node, (void)seen;
}

static void assert_same(const struct rig *skipped, const struct rig *ticked, uint64_t databases,
                        const char *words)
{
    const struct node *a = rig_node(skipped), *b = rig_node(ticked);
    const struct stall_time *cycles = &a->stats.stalls[STALL_SLOW],
                            *all_cycles = &b->stats.stalls[STALL_SLOW];
    bool is_same = a->now_ns == b->now_ns && a->keys.key_count == b->keys.key_count &&
                   a->ledger.used_bytes == b->ledger.used_bytes &&
                   a->usage.lru_clock == b->usage.lru_clock &&
                   a->cycle.next_db == b->cycle.next_db &&
                   a->cycle.stale_estimate == b->cycle.stale_estimate &&
                   cycles->count == all_cycles->count && cycles->total_ns == all_cycles->total_ns &&
                   (databases > 1 ? cycles->longest_ns <= all_cycles->longest_ns
                                  : cycles->longest_ns == all_cycles->longest_ns);
    for (uint64_t db = 0; db < databases; db++)
        is_same &= a->keys.databases[db].cursor.bucket == b->keys.databases[db].cursor.bucket &&
                   a->keys.databases[db].cursor.slot == b->keys.databases[db].cursor.slot;
    if (!is_same)
        fail_msg("they differ at %g s with %s", skipped->now_s, words);
}

static void act(struct rig *rig, struct random random, uint64_t databases, int keys, double gap_s)
{
    rig->db = (uint8_t)random_below(&random, databases);
    const uint64_t first = random_below(&random, 2 * (uint64_t)keys);
    const double ttl_s = gap_s * PICK(&random, 1, 5, 30, 1000) * random_unit(&random);
    const uint64_t kind = random_below(&random, 40);
    if (kind < 4)
        rig_fill(rig, first, 1 + random_below(&random, (uint64_t)keys), ttl_s);
    else if (kind < 8)
        for (uint64_t key = 0; key < 2 * (uint64_t)keys; key++)
            rig_read(rig, kind < 7 ? OP_GET : OP_DEL, key);
    else if (kind < 30)
        rig_set(rig, first, 100, ttl_s);
    else if (kind < 39)
        rig_read(rig, (enum operation)PICK(&random, OP_GET, OP_DEL, OP_PERSIST), first);
    else
        rig_read(rig, OP_FLUSHDB, 0);
    rig_wait_until(rig, rig->now_s + gap_s * random_unit(&random));
}

static void try_seed(uint64_t seed, const char *server, uint32_t slots)
{
    struct random random = random_stream(seed, 0);
    const uint64_t databases = slots ? 1 : (uint64_t)PICK(&random, 1, 1, 1, 2, 5, 16, 40);
    const int hz = PICK(&random, 1, 10, 10, 500), keys = PICK(&random, 3, 40, 400, 3000);
    const double gap_s = PICK(&random, 8, 60, 600) / (databases > 2 ? 3.0 : 1) / hz;
    static const char *const extras[] = {"",
                                         "",
                                         "activerehashing=no",
                                         "",
                                         "active-expire-effort=7",
                                         "rss=yes",
                                         "expiry=slow",
                                         "cost-examine=9us",
                                         "cost-examine=0",
                                         "fast-gate=stale",
                                         "maxmemory=1500kb maxmemory-policy=volatile-lru"};
    char words[256];
    snprintf(words, sizeof words,
             "server=%s hz=%d databases=%d seed=%d interval=1h cluster-enabled=%s %s", server, hz,
             (int)most_of((int64_t)databases, PICK(&random, 1, 16, 50)), (int)seed,
             slots ? "yes" : "no", extras[random_below(&random, COUNT_OF(extras))]);
    struct rig skipped = rig_start("%s", words);
    struct rig ticked = rig_watched((struct observer){.see = watch}, words);
    for (uint64_t step = 1; step <= 20 + 2 * databases; step++) {
        skipped.slots = ticked.slots = slots ? 1 + (uint32_t)random_below(&random, slots) : 0;
        act(&skipped, random_stream(seed, step), databases, keys, gap_s);
        act(&ticked, random_stream(seed, step), databases, keys, gap_s);
        assert_same(&skipped, &ticked, databases, words);
    }
    assert_near(METRIC(skipped, mean_stale_keys), METRIC(ticked, mean_stale_keys), 0);
    rig_stop(&skipped);
    rig_stop(&ticked);
}

TEST(skipping_idle_ticks_is_the_same_as_running_them)
{
    static const char *const servers[] = {"redis-5.0", "redis-7.0", "redis-7.2",
                                          "redis-7.4", "redis-8.8", "valkey-9.1"};
    for (uint64_t seed = 1; seed <= 300; seed++)
        try_seed(seed, servers[seed % COUNT_OF(servers)], 0);
}

TEST(so_it_is_with_a_table_for_each_slot)
{
    static const char *const servers[] = {"redis-7.4", "redis-8.8", "valkey-9.1"};
    static const uint32_t slots[] = {2, 5, 100, SLOT_COUNT};
    for (uint64_t seed = 1; seed <= 120; seed++)
        try_seed(seed, servers[seed % COUNT_OF(servers)], slots[seed % COUNT_OF(slots)]);
}

/* Tick by tick, this would take days. */
TEST(ten_idle_years_pass_with_deadlines_pending)
{
    const double year_s = 365 * 86400;
    for (size_t i = 0; server_at(i / 2); i++) {
        const bool is_cluster = i % 2;
        struct rig rig = rig_start("server=%s hz=500 interval=365d %s", server_at(i / 2)->name,
                                   is_cluster ? "cluster-enabled=yes" : "databases=64");
        for (uint8_t year = 0; year < 20; year++) {
            rig.db = is_cluster ? 0 : year;
            rig_fill(&rig, (uint64_t)year * 300, 300, (year + 0.5) * year_s);
        }
        rig_wait_until(&rig, 10 * year_s);
        assert_near(METRIC(rig, expired_keys), 3000, 0);
        /* The one database of a cluster has 20 times as many keys to look through. */
        assert_near(METRIC(rig, expiry_lag_max), 0, is_cluster ? 20 : 1);
        rig_stop(&rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(skipping_idle_ticks_is_the_same_as_running_them),
        cmocka_unit_test(so_it_is_with_a_table_for_each_slot),
        cmocka_unit_test(ten_idle_years_pass_with_deadlines_pending),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
