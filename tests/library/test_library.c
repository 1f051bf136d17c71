/* Uses the library as a program would: through its one header. */
#include "tests/support/testing.h"

#include <evictsim.h>

#define SECOND INT64_C(1000000000)
#define CONFIGURED(...) configured((const char *const[]){__VA_ARGS__, NULL})
#define assert_refused(sim, call, words) \
    do { \
        assert_false(call); \
        assert_contains(evictsim_error(sim), words); \
    } while (0)

static struct evictsim *configured(const char *const *pairs)
{
    struct evictsim *sim = evictsim_create();
    for (; *pairs; pairs += 2)
        if (!evictsim_set(sim, pairs[0], pairs[1]))
            fail_msg("%s", evictsim_error(sim));
    return sim;
}

static double metric(struct evictsim *sim, const char *name)
{
    double value;
    if (!evictsim_metric(sim, name, &value))
        fail_msg("%s", evictsim_error(sim));
    return value;
}

static bool ask(struct evictsim *sim, int64_t time_ns, enum evictsim_operation operation,
                const char *key, int64_t ttl_ms)
{
    return evictsim_request(sim, time_ns, operation, key, strlen(key), 100, ttl_ms);
}

/* A ring through slot 0, which also checks that each callback makes sense. */
struct line {
    uint32_t next[1 << 14], previous[1 << 14];
    bool holds[1 << 14];
    int64_t count;
};

static void join(void *context, const struct evictsim_key *key)
{
    struct line *line = context;
    assert_in_range(key->slot, 1, COUNT_OF(line->holds) - 1);
    assert_false(line->holds[key->slot]);
    line->holds[key->slot] = true;
    line->next[key->slot] = 0;
    line->previous[key->slot] = line->previous[0];
    line->next[line->previous[0]] = key->slot;
    line->previous[0] = key->slot;
    line->count++;
}

static void leave(void *context, const struct evictsim_key *key)
{
    struct line *line = context;
    assert_true(line->holds[key->slot]);
    line->holds[key->slot] = false;
    line->next[line->previous[key->slot]] = line->next[key->slot];
    line->previous[line->next[key->slot]] = line->previous[key->slot];
    line->count--;
}

static void rejoin(void *context, const struct evictsim_key *key)
{
    leave(context, key);
    join(context, key);
}

static uint32_t first(void *context)
{
    return ((struct line *)context)->next[0];
}

static const struct evictsim_policy fifo = {sizeof fifo, join, NULL, leave, first};
static const struct evictsim_policy lru = {sizeof lru, join, rejoin, leave, first};

static void assert_same_as(const char *name, const struct evictsim_policy *own, const char *event)
{
    static const char *const names[] = {"keyspace_hits", "evicted_keys", "expired_keys",
                                        "used_memory",   "keys",         "evicted_age_p50"};
    struct line line = {0};
    struct evictsim *sims[2];
    for (size_t i = 0; i < 2; i++) {
        sims[i] = CONFIGURED("workload", "zipf", "keys", "5000", "requests", "40k", "rate", "1000",
                             "ttl", "1s", "maxmemory", "90%", "at", event);
        assert_true(i ? evictsim_set_policy(sims[i], own, &line)
                      : evictsim_set(sims[i], "maxmemory-policy", name));
        assert_true(evictsim_run(sims[i]));
    }
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_near(metric(sims[1], names[i]), metric(sims[0], names[i]), 0);
    assert_true(metric(sims[1], "evicted_keys") > 100 && metric(sims[1], "expired_keys") > 100);
    assert_near(line.count, metric(sims[1], "keys"), 0);
    evictsim_destroy(sims[0]);
    evictsim_destroy(sims[1]);
}

TEST(own_fifo_and_lru_equal_the_built_in_ones_through_any_event)
{
    static const char *const events[] = {"20s:maxmemory=50%", "20s:restart", "20s:flush",
                                         "20s:max-keys=200"};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        assert_same_as("fifo", &fifo, events[i]);
        assert_same_as("exact-lru", &lru, events[i]);
    }
}

static uint32_t always(void *context)
{
    return *(uint32_t *)context;
}

TEST(a_bad_victim_fails_the_simulation_for_good)
{
    uint32_t slots[] = {0, 3, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        struct evictsim *sim = CONFIGURED("max-keys", "2");
        const struct evictsim_policy policy = {sizeof policy, .victim = always};
        assert_true(evictsim_set_policy(sim, &policy, &slots[i]));
        assert_true(ask(sim, 0, EVICTSIM_SET, "a", 0) && ask(sim, 0, EVICTSIM_SET, "b", 0));
        assert_refused(sim, ask(sim, 0, EVICTSIM_SET, "c", 0), "which holds no key");
        assert_refused(sim, evictsim_metric(sim, "keys", &(double){0}), "which holds no key");
        evictsim_destroy(sim);
    }
    struct evictsim *sim = CONFIGURED("workload", "zipf", "max-keys", "2");
    const struct evictsim_policy policy = {sizeof policy, .victim = always};
    assert_true(evictsim_set_policy(sim, &policy, &slots[1]));
    assert_refused(sim, evictsim_run(sim), "chose slot 3");
    evictsim_destroy(sim);
}

struct witness {
    struct evictsim *sim;
    struct evictsim_key key;
};

static void look(void *context, const struct evictsim_key *key)
{
    struct witness *witness = context;
    witness->key = *key;
    assert_refused(witness->sim, evictsim_advance(witness->sim, 9 * SECOND), "a callback cannot");
}

TEST(a_callback_sees_its_key_and_cannot_call_back_in)
{
    struct witness witness = {evictsim_create()};
    const struct evictsim_policy policy = {sizeof policy, look, .victim = always};
    assert_true(evictsim_set_policy(witness.sim, &policy, &witness));
    assert_true(ask(witness.sim, SECOND, EVICTSIM_SET, "a", 2000));
    assert_int_equal(witness.key.slot, 1);
    assert_int_equal(witness.key.now_ns, SECOND);
    assert_int_equal(witness.key.deadline_ns, 3 * SECOND);
    assert_near(witness.key.bytes, metric(witness.sim, "dataset_bytes"), 0);
    assert_true(ask(witness.sim, SECOND, EVICTSIM_SET, "b", 0));
    assert_int_equal(witness.key.deadline_ns, INT64_MAX);
    evictsim_destroy(witness.sim);
}

TEST(an_unsuitable_policy_is_refused)
{
    struct evictsim *sim = CONFIGURED("at", "5s:failover");
    assert_refused(sim, evictsim_set_policy(sim, &(struct evictsim_policy){0}, NULL), "size");
    assert_refused(sim, evictsim_set_policy(sim, &(struct evictsim_policy){sizeof fifo}, NULL),
                   "victim");
    assert_true(evictsim_set_policy(sim, &fifo, NULL));
    assert_refused(sim, evictsim_advance(sim, 0), "replica");
    evictsim_destroy(sim);
}

TEST(each_operation_does_what_it_says_as_the_clock_advances)
{
    struct evictsim *sim = CONFIGURED("at", "10s:flush");
    assert_true(isnan(metric(sim, "hit_ratio")));
    assert_true(ask(sim, 0, EVICTSIM_FETCH, "fetched", 1000) &&
                ask(sim, 0, EVICTSIM_GET, "fetched", 0) && ask(sim, 0, EVICTSIM_GET, "absent", 0) &&
                ask(sim, 0, EVICTSIM_SET, "kept", 1000) &&
                ask(sim, 0, EVICTSIM_PERSIST, "kept", 0) && ask(sim, 0, EVICTSIM_SET, "timed", 0) &&
                ask(sim, 0, EVICTSIM_EXPIRE, "timed", 3000) &&
                ask(sim, 0, EVICTSIM_SET, "gone", 0) && ask(sim, 0, EVICTSIM_DEL, "gone", 0));
    assert_near(metric(sim, "hit_ratio"), 1.0 / 3, 1e-12);
    const int64_t times_s[] = {0, 2, 4, 10};
    for (size_t i = 0; i < COUNT_OF(times_s); i++) {
        assert_true(evictsim_advance(sim, times_s[i] * SECOND));
        assert_near(metric(sim, "keys"), 3 - i, 0);
    }
    assert_near(metric(sim, "expired_slow"), 2, 0);
    evictsim_destroy(sim);
}

TEST(a_refused_argument_changes_nothing)
{
    struct evictsim *sim = CONFIGURED("max-keys", "1", "maxmemory-policy", "fifo");
    assert_refused(sim, evictsim_set(sim, "maxmemroy", "1mb"), "maxmemory");
    assert_refused(sim, evictsim_set(sim, "max-keys", "many"), "many");
    assert_refused(sim, evictsim_set(sim, "at", "soon"), "TIME:NAME");
    assert_refused(sim, evictsim_set(sim, "hz", NULL), "a name and a value");
    assert_refused(sim, evictsim_run(sim), "nothing to run");
    assert_true(ask(sim, SECOND, EVICTSIM_SET, "a", 0));
    assert_refused(sim, evictsim_set(sim, "hz", "100"), "has begun");
    assert_refused(sim, ask(sim, 0, EVICTSIM_SET, "b", 0), "expected from 1000000000");
    assert_refused(sim, evictsim_advance(sim, INT64_MAX), "100 years");
    assert_refused(sim, ask(sim, SECOND, EVICTSIM_EXPIRE, "a", 0), "TTL");
    assert_refused(sim, ask(sim, SECOND, EVICTSIM_SET, "a", INT64_MAX), "TTL");
    assert_refused(sim, ask(sim, SECOND, (enum evictsim_operation)99, "a", 0), "not an operation");
    assert_refused(sim, evictsim_request(sim, SECOND, EVICTSIM_SET, "a", 1, SIZE_MAX, 0),
                   "512 MiB");
    assert_refused(sim, evictsim_request(sim, SECOND, EVICTSIM_GET, NULL, 0, 0, 0), "a key");
    assert_refused(sim, evictsim_metric(sim, "hit_rate", &(double){0}), "hit_ratio");
    assert_true(ask(sim, SECOND, EVICTSIM_SET, "b", 0));
    assert_near(metric(sim, "requests"), 2, 0);
    assert_near(metric(sim, "evicted_keys"), 1, 0);
    evictsim_destroy(sim);
}

TEST(what_needs_the_whole_input_is_refused_without_it)
{
    struct evictsim *sims[] = {CONFIGURED("maxmemory", "20%"),
                               CONFIGURED("maxmemory-policy", "belady"),
                               CONFIGURED("workload", "zipf")};
    for (size_t i = 0; i < COUNT_OF(sims); i++) {
        assert_refused(sims[i], ask(sims[i], 0, EVICTSIM_GET, "a", 0), "evictsim_run");
        evictsim_destroy(sims[i]);
    }
}

TEST(a_failed_run_gives_no_metrics_and_a_finished_one_takes_no_requests)
{
    struct evictsim *failed = CONFIGURED("trace", "no/such.csv");
    struct evictsim *finished = CONFIGURED("workload", "zipf", "requests", "10");
    assert_refused(failed, evictsim_run(failed), "no/such.csv");
    assert_refused(failed, evictsim_metric(failed, "keys", &(double){0}), "no/such.csv");
    assert_true(evictsim_run(finished));
    assert_refused(finished, ask(finished, SECOND, EVICTSIM_GET, "a", 0), "has ended");
    assert_refused(NULL, evictsim_run(NULL), "out of memory");
    evictsim_destroy(failed);
    evictsim_destroy(finished);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(own_fifo_and_lru_equal_the_built_in_ones_through_any_event),
        cmocka_unit_test(a_bad_victim_fails_the_simulation_for_good),
        cmocka_unit_test(a_callback_sees_its_key_and_cannot_call_back_in),
        cmocka_unit_test(an_unsuitable_policy_is_refused),
        cmocka_unit_test(each_operation_does_what_it_says_as_the_clock_advances),
        cmocka_unit_test(a_refused_argument_changes_nothing),
        cmocka_unit_test(what_needs_the_whole_input_is_refused_without_it),
        cmocka_unit_test(a_failed_run_gives_no_metrics_and_a_finished_one_takes_no_requests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
