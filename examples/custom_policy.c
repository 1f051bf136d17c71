/* A policy of your own, beside Redis's LRU: CLOCK, which spares a key that was used since the hand
 * last passed it. Build with: cc custom_policy.c $(pkg-config --cflags --libs evictsim) */
#include <evictsim.h>
#include <stdio.h>

enum { SLOTS = 10000 + 1 }; /* max-keys, and slots count from 1 */
struct clock {
    enum { EMPTY, COLD, WARM } marks[SLOTS];
    uint32_t hand;
};

// clang-format off
static void added(void *c, const struct evictsim_key *key) { ((struct clock *)c)->marks[key->slot] = COLD; }
static void used(void *c, const struct evictsim_key *key) { ((struct clock *)c)->marks[key->slot] = WARM; }
static void removed(void *c, const struct evictsim_key *key) { ((struct clock *)c)->marks[key->slot] = EMPTY; }
// clang-format on

static uint32_t victim(void *context)
{
    struct clock *clock = context;
    while (clock->marks[clock->hand = (clock->hand + 1) % SLOTS] != COLD)
        if (clock->marks[clock->hand] == WARM)
            clock->marks[clock->hand] = COLD;
    return clock->hand;
}

static bool try_out(const char *name, const struct evictsim_policy *own, void *context)
{
    struct evictsim *sim = evictsim_create();
    double hit_ratio;
    const bool ran = evictsim_set(sim, "workload", "zipf") &&
                     evictsim_set(sim, "max-keys", "10000") &&
                     (own ? evictsim_set_policy(sim, own, context)
                          : evictsim_set(sim, "maxmemory-policy", name)) &&
                     evictsim_run(sim) && evictsim_metric(sim, "hit_ratio", &hit_ratio);
    if (ran)
        printf("%-12s %.2f%% hits\n", name, 100 * hit_ratio);
    else
        fprintf(stderr, "%s\n", evictsim_error(sim));
    evictsim_destroy(sim);
    return ran;
}

int main(void)
{
    struct clock clock = {0};
    const struct evictsim_policy policy = {sizeof policy, added, used, removed, victim};
    return try_out("clock", &policy, &clock) && try_out("allkeys-lru", NULL, NULL) ? 0 : 1;
}
