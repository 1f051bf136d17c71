#include "tests/support/rig.h"

static uint32_t counter_of(const struct rig *rig, uint64_t key)
{
    const struct node *node = rig_node(rig);
    return lfu_counter(&node->usage, key_entry(node, rig_find(rig, key))->usage);
}

/* The ranges hold 99% of draws from the formula behind the table in redis.conf. */
TEST(lfu_counters_match_the_published_table)
{
    static const int factors[] = {0, 1, 10, 100}, hits[] = {100, 1000, 100000, 1000000};
    static const uint32_t ranges[4][4][2] = {{{104, 104}, {255, 255}, {255, 255}, {255, 255}},
                                             {{14, 24}, {40, 59}, {255, 255}, {255, 255}},
                                             {{7, 13}, {14, 25}, {130, 164}, {255, 255}},
                                             {{6, 9}, {7, 13}, {41, 60}, {130, 167}}};
    for (size_t f = 0; f < 4; f++) {
        struct rig rig = rig_start("maxmemory-policy=allkeys-lfu lfu-log-factor=%d", factors[f]);
        for (int h = 0, done = 0; h < 4; h++) {
            for (; done < hits[h]; done++)
                rig_read(&rig, OP_FETCH, 1);
            assert_in_range(counter_of(&rig, 1), ranges[f][h][0], ranges[f][h][1]);
        }
        rig_stop(&rig);
    }
}

TEST(lfu_decays_by_minute_boundaries_crossed)
{
    struct rig rig =
        rig_start("maxmemory-policy=allkeys-lfu start-time=1800000059 lfu-decay-time=1");
    rig_set(&rig, 1, 100, 0);
    rig_wait_until(&rig, 1.5);
    assert_int_equal(counter_of(&rig, 1), 4);
    rig_wait_until(&rig, 122);
    assert_int_equal(counter_of(&rig, 1), 2);
    rig_wait_until(&rig, 3600);
    assert_int_equal(counter_of(&rig, 1), 0);
    rig_stop(&rig);
}

TEST(a_live_switch_reads_lru_stamps_as_counters)
{
    struct rig rig = rig_start("maxmemory-policy=allkeys-lru 5s:maxmemory-policy=allkeys-lfu");
    rig_set(&rig, 1, 100, 0);
    rig_wait_until(&rig, 6);
    rig_set(&rig, 2, 100, 0);
    assert_int_equal(counter_of(&rig, 1), 0);
    assert_int_equal(counter_of(&rig, 2), 5);
    rig_stop(&rig);
}

enum { CAPACITY = 50 };

/* A list in order of use, or of arrival, with the next victim last. */
static bool naive_fetch(uint64_t *keys, size_t *count, uint64_t key, bool moves_on_hit)
{
    size_t at = 0;
    while (at < *count && keys[at] != key)
        at++;
    const bool hit = at < *count;
    if (hit && !moves_on_hit)
        return true;
    if (!hit)
        at = *count < CAPACITY ? (*count)++ : CAPACITY - 1;
    memmove(keys + 1, keys, at * sizeof *keys);
    keys[0] = key;
    return hit;
}

TEST(exact_lru_and_fifo_agree_with_a_naive_list_on_every_request)
{
    for (int lru = 0; lru < 2; lru++) {
        struct rig rig =
            rig_start("max-keys=%d maxmemory-policy=%s", CAPACITY, lru ? "exact-lru" : "fifo");
        struct random random = random_stream(1, 0);
        uint64_t keys[CAPACITY];
        for (size_t i = 0, count = 0; i < 50000; i++) {
            const uint64_t key = random_below(&random, 1 + random_below(&random, 200));
            assert_int_equal(rig_read(&rig, OP_FETCH, key), naive_fetch(keys, &count, key, lru));
        }
        rig_stop(&rig);
    }
}

/* The share of the older half of 2,000 keys that survives 1,000 new ones. */
static double old_survivors(const char *settings)
{
    struct rig rig = rig_start("max-keys=2000 maxmemory-policy=allkeys-lru %s", settings);
    for (uint64_t key = 0; key < 3000; key++, rig.now_s += 0.01)
        rig_set(&rig, key, 100, 0);
    double survivors = 0;
    for (uint64_t key = 0; key < 1000; key++)
        survivors += rig_find(&rig, key) != 0;
    rig_stop(&rig);
    return survivors / 1000;
}

TEST(more_samples_a_pool_and_a_fine_clock_each_bring_lru_nearer_to_exact)
{
    const double usual = old_survivors("");
    assert_true(old_survivors("maxmemory-samples=10") < usual - 0.03);
    assert_true(old_survivors("eviction-pool-size=0") > usual + 0.02);
    /* One sample is a random choice: each key survives 1,000 draws of one in 2,000. */
    assert_near(old_survivors("maxmemory-samples=1 eviction-pool-size=0"), exp(-0.5), 0.05);
    assert_true(old_survivors("lru-clock-resolution=1d") > 0.5);
}

TEST(the_pool_keeps_the_best_and_among_equals_the_earliest)
{
    struct pool pool = {0};
    static const uint64_t scores[] = {5, 9, 5, 1, 7, 5};
    for (size_t i = 0; i < COUNT_OF(scores); i++)
        pool_offer(&pool, 4, scores[i], 0, i);
    static const uint64_t order[] = {1, 4, 0, 2};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        assert_int_equal(pool_take(&pool).key, order[i]);
    assert_int_equal(pool_count(&pool), 0);
}

TEST(a_pool_of_any_size_is_a_sorted_list_that_drops_its_worst)
{
    struct random random = {1};
    for (int capacity = 1; capacity <= UINT8_MAX; capacity += 1 + capacity / 34 * 16) {
        struct pool pool = {0};
        uint64_t scores[UINT8_MAX + 1], keys[UINT8_MAX + 1];
        int count = 0;
        for (uint64_t key = 0; key < 3000; key++) {
            const uint64_t score = random_below(&random, 40) + key / 20;
            pool_offer(&pool, (uint8_t)capacity, score, 0, key);
            int at = count;
            for (; at && scores[at - 1] < score; at--) {
                scores[at] = scores[at - 1];
                keys[at] = keys[at - 1];
            }
            scores[at] = score;
            keys[at] = key;
            count += count < capacity;
            while (count && random_below(&random, 4) == 0) {
                assert_int_equal(pool_take(&pool).key, keys[0]);
                memmove(scores, scores + 1, --count * sizeof *scores);
                memmove(keys, keys + 1, count * sizeof *keys);
            }
            assert_int_equal(pool_count(&pool), count);
            for (int rank = 0; rank < count; rank++)
                assert_int_equal(pool_peek(&pool, (uint8_t)rank).key, keys[rank]);
        }
    }
}

TEST(a_full_server_without_candidates_refuses_only_what_allocates)
{
    static const char *const policies[] = {"noeviction", "volatile-lru"};
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        struct rig rig =
            rig_start("base-memory=0 maxmemory=10000 maxmemory-policy=%s", policies[i]);
        rig.now_s = 3;
        rig_fill(&rig, 0, 100, 0);
        assert_near(METRIC(rig, rejected_writes), 100 - METRIC(rig, keys), 0);
        assert_near(METRIC(rig, first_refusal_time), 3, 0.001);
        assert_true(rig_read(&rig, OP_GET, 0));
        assert_false(rig_read(&rig, OP_GET, 99));
        assert_near(METRIC(rig, misses_refused), 1, 0);
        rig_send(&rig, (struct request){.op = OP_DEL, .key = 0});
        assert_int_equal(rig_find(&rig, 0), 0);
        rig_stop(&rig);
    }
}

TEST(ttl_policies_take_the_nearest_deadline_and_keys_without_one_last)
{
    struct rig rig = rig_start("max-keys=3 maxmemory-policy=allkeys-ttl maxmemory-samples=64");
    rig_set(&rig, 1, 100, 0);
    rig_set(&rig, 2, 100, 900);
    rig_set(&rig, 3, 100, 600);
    rig_set(&rig, 4, 100, 0);
    assert_true(rig_find(&rig, 2) && !rig_find(&rig, 3));
    rig_set(&rig, 5, 100, 0);
    assert_true(rig_find(&rig, 1) && !rig_find(&rig, 2));
    rig_stop(&rig);
}

TEST(lrm_ignores_reads)
{
    for (int lrm = 0; lrm < 2; lrm++) {
        struct rig rig = rig_start("server=redis-8.8 max-keys=2 maxmemory-policy=allkeys-%s",
                                   lrm ? "lrm" : "lru");
        for (uint64_t step = 1; step <= 4; step++, rig.now_s += 5)
            rig_read(&rig, OP_FETCH, step == 3 ? 1 : step);
        assert_int_equal(rig_find(&rig, 1) == 0, lrm);
        assert_int_equal(rig_find(&rig, 2) == 0, !lrm);
        rig_stop(&rig);
    }
}

TEST(tenacity_spreads_a_lowered_limit_over_short_rounds)
{
    for (int tenacity = 10; tenacity <= 100; tenacity += 90) {
        struct rig rig = rig_start(
            "maxmemory-policy=allkeys-random maxmemory-eviction-tenacity=%d 1s:maxmemory=2mb",
            tenacity);
        rig_fill(&rig, 0, 20000, 0);
        rig_wait_until(&rig, 2);
        const double work_s = METRIC(rig, evicted_keys) * 1.7e-6;
        assert_true(work_s > 0.02 && METRIC(rig, used_memory) <= 2 << 20);
        /* A round is 500 us, and the clock is read after every 16th victim. */
        assert_near(METRIC(rig, longest_eviction_round), tenacity == 10 ? 514e-6 : work_s, 14e-6);
        if (tenacity == 10)
            assert_near(METRIC(rig, time_over_limit), work_s, 0.001);
        rig_stop(&rig);
    }
}

TEST(client_buffers_push_keys_out)
{
    struct rig rig = rig_start(
        "base-memory=0 maxmemory=1000000 maxmemory-policy=allkeys-lru 1s:client-memory=176000");
    rig_fill(&rig, 0, 10000, 0);
    const double keys = METRIC(rig, keys);
    rig.now_s = 2;
    rig_read(&rig, OP_GET, 0);
    rig_wait_until(&rig, 3);
    assert_near(METRIC(rig, keys), keys - 1000, 2);
    rig_stop(&rig);
}

/* How many of 1,000 samples had keys from buckets that SCAN visits far apart. */
static int scattered_samples(const char *server)
{
    enum { BUCKETS = 1024, NEAR = 8 };
    struct rig rig = rig_start("server=%s", server);
    rig_fill(&rig, 1, 4000, 0);
    rig_wait_until(&rig, 1);
    struct keyspace *keys = (struct keyspace *)&rig_node(&rig)->keys;
    struct table *table = &keys->databases[0].main;
    assert_int_equal(table->arrays[0].size, BUCKETS);
    uint32_t turn_of[BUCKETS];
    for (uint32_t turn = 0, cursor = 0; turn < BUCKETS; turn++) {
        turn_of[cursor] = turn;
        cursor = reverse_increment(cursor, BUCKETS - 1);
    }
    int scattered = 0;
    for (int i = 0; i < 1000; i++) {
        sample_keys(&keys->sampling, &keys->space, table, 5);
        uint32_t turns[5];
        for (int k = 0; k < 5; k++) {
            const uint64_t key = keys->space.arena.entries[keys->sampling.picked.ids[k]].key;
            turns[k] = turn_of[(chain_hash(&keys->space, key) >> WIDE_CHAIN_BITS) % BUCKETS];
        }
        scattered += (turns[4] - turns[0] + NEAR) % BUCKETS > 2 * NEAR;
    }
    rig_stop(&rig);
    return scattered;
}

TEST(valkey_9_1_fills_a_sample_from_the_buckets_that_follow)
{
    assert_int_equal(scattered_samples("valkey-9.1"), 0);
    assert_in_range(scattered_samples("valkey-9.0"), 300, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lfu_counters_match_the_published_table),
        cmocka_unit_test(lfu_decays_by_minute_boundaries_crossed),
        cmocka_unit_test(a_live_switch_reads_lru_stamps_as_counters),
        cmocka_unit_test(exact_lru_and_fifo_agree_with_a_naive_list_on_every_request),
        cmocka_unit_test(more_samples_a_pool_and_a_fine_clock_each_bring_lru_nearer_to_exact),
        cmocka_unit_test(the_pool_keeps_the_best_and_among_equals_the_earliest),
        cmocka_unit_test(a_pool_of_any_size_is_a_sorted_list_that_drops_its_worst),
        cmocka_unit_test(a_full_server_without_candidates_refuses_only_what_allocates),
        cmocka_unit_test(ttl_policies_take_the_nearest_deadline_and_keys_without_one_last),
        cmocka_unit_test(lrm_ignores_reads),
        cmocka_unit_test(valkey_9_1_fills_a_sample_from_the_buckets_that_follow),
        cmocka_unit_test(tenacity_spreads_a_lowered_limit_over_short_rounds),
        cmocka_unit_test(client_buffers_push_keys_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
