/* libevictsim simulates how Redis expires and evicts keys.
 *
 * Create a simulation, configure it, then either run a whole input or feed it requests, and read
 * its metrics. Functions that can fail return false, and evictsim_error says why. The library never
 * prints or exits. Simulations share nothing, so each thread may have its own. */
#ifndef EVICTSIM_H
#define EVICTSIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct evictsim;

const char *evictsim_version(void);

/* NULL if memory ran out. */
struct evictsim *evictsim_create(void);
/* Takes NULL too. */
void evictsim_destroy(struct evictsim *sim);
/* Why the last call that failed did so; empty if none has. A refused argument changes nothing, but
 * after a failure while simulating, every call fails. */
const char *evictsim_error(const struct evictsim *sim);

/* Takes a setting, a workload parameter, an input option or "at", as `evictsim run` does without
 * the dashes: ("maxmemory", "8mb"), ("trace", "day.csv"), ("at", "30s:hz=100"). Both texts are
 * copied. Configure before the first run, request, advance or metric. */
bool evictsim_set(struct evictsim *sim, const char *name, const char *value);

/* Replays the "trace" or "workload" to its end. Afterwards only metrics can be read. */
bool evictsim_run(struct evictsim *sim);

enum evictsim_operation {
    EVICTSIM_GET = 0,
    EVICTSIM_SET = 1,
    EVICTSIM_FETCH = 2, /* GET, and after a miss SET */
    EVICTSIM_DEL = 3,
    EVICTSIM_EXPIRE = 4,
    EVICTSIM_PERSIST = 5
};

/* One request to database 0. Times count from 0 and never go back. `value_bytes` is the length of
 * the string that SET and FETCH store. A `ttl_ms` of 0 is none; EXPIRE needs one. */
bool evictsim_request(struct evictsim *sim, int64_t time_ns, enum evictsim_operation operation,
                      const char *key, size_t key_bytes, size_t value_bytes, int64_t ttl_ms);
/* Lets the server do all that it would up to and at this time. */
bool evictsim_advance(struct evictsim *sim, int64_t time_ns);

/* A metric of `evictsim list metrics`, as it stands; NAN where JSON has null. The first one read
 * after a change takes a pass over the keys. */
bool evictsim_metric(struct evictsim *sim, const char *name, double *value);

/* A stored key, as a policy sees it during one callback. Later releases may add fields. */
struct evictsim_key {
    uint32_t slot; /* from 1 to the most keys ever stored at once; reused after removal */
    uint32_t db;
    uint64_t hash;       /* of its name */
    int64_t bytes;       /* of memory, as used_memory counts it */
    int64_t now_ns;      /* the time of the callback */
    int64_t deadline_ns; /* INT64_MAX without a TTL */
};

/* Only `victim` is required. Callbacks run in the "C" locale on the calling thread, and must not
 * call this library on their own simulation. Later releases may add optional callbacks. */
struct evictsim_policy {
    size_t size; /* sizeof(struct evictsim_policy) */
    void (*added)(void *context, const struct evictsim_key *key);
    /* Read or written; a write is reported before it changes the size or the deadline. */
    void (*used)(void *context, const struct evictsim_key *key);
    /* For any reason, eviction included; the key is as it was when last reported. */
    void (*removed)(void *context, const struct evictsim_key *key);
    /* The slot to evict; at least one holds a key. Any other fails the simulation. */
    uint32_t (*victim)(void *context);
};

/* Evicts by these callbacks, which are copied, instead of by maxmemory-policy. */
bool evictsim_set_policy(struct evictsim *sim, const struct evictsim_policy *policy, void *context);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
