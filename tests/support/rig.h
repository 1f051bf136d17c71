/* A simulation to drive by hand. Keys are numbers, with names of 16 bytes. */
#ifndef TESTS_SUPPORT_RIG_H
#define TESTS_SUPPORT_RIG_H

#include "core/node/keys.h"
#include "sim/engine/simulation.h"
#include "tests/support/testing.h"

struct rig {
    struct simulation *simulation;
    struct event_list events;
    double now_s; /* when the next request arrives */
    uint8_t db;
    uint32_t slots; /* if not 0, keys share at most so many, as with hash tags */
};

/* Words such as "maxmemory=1mb hz=100 30s:flush". */
struct rig rig_start(const char *format, ...) PRINTF_LIKE(1, 2);
struct rig rig_watched(struct observer observer, const char *words);
void rig_stop(struct rig *rig);

/* Fills in the time and the database, and makes a key of the number in request.key. */
void rig_send(struct rig *rig, struct request request);
/* A TTL of 0 is none. */
void rig_set(struct rig *rig, uint64_t key, uint32_t value_bytes, double ttl_s);
void rig_fill(struct rig *rig, uint64_t first_key, uint64_t count, double ttl_s);
/* SADD, of a member of 20 bytes. */
void rig_add_member(struct rig *rig, uint64_t key, uint64_t member);
/* Whether it was a hit. */
bool rig_read(struct rig *rig, enum operation op, uint64_t key);
void rig_wait_until(struct rig *rig, double time_s);

const struct node *rig_node(const struct rig *rig);
/* 0 if it is not stored. It neither touches nor expires the key. */
entry_id rig_find(const struct rig *rig, uint64_t key);
double rig_measure(const struct rig *rig, enum metric_id metric);
#define METRIC(rig, name) rig_measure(&(rig), METRIC_##name)

#endif
