/* A cluster's primary must list the keys of a slot in order to hand it over. From Redis 7.4 and
 * Valkey 8 it does so by keeping a main and an expires table for each slot, made with the slot's
 * first key and freed with its last.
 *
 * Each grows and shrinks by the usual rules, so memory rises smoothly where one table would double
 * at a stroke, but a primary with few keys for its slots pays for thousands of headers. Eviction
 * picks a slot in proportion to its keys and samples there, so one sample holds the keys of one
 * hash tag. The expiry cursor goes through the slots in order.
 *
 * The simulator still finds keys in the database's two tables, which then cost no memory. The
 * tables here link the same ids a second time, and so other runs pay nothing for them. */
#ifndef CORE_KEYSPACE_SLOT_TABLES_H
#define CORE_KEYSPACE_SLOT_TABLES_H

#include "core/keyspace/keyspace.h"

/* For a keyspace without keys. */
void slot_tables_start(struct keyspace *keys, const struct server *server, double sample_rate);

void slot_tables_insert(struct keyspace *keys, bool of_deadlines, entry_id id);
void slot_tables_remove(struct keyspace *keys, bool of_deadlines, entry_id id);
/* The rehash step that goes with a lookup. */
void slot_tables_step(struct keyspace *keys, bool of_deadlines, uint64_t key);
/* As table_write_bucket. */
void slot_tables_write_bucket(struct keyspace *keys, bool of_deadlines, uint64_t key);

/* As sample_keys and sample_random_key. There must be a key. */
void slot_tables_sample(struct keyspace *keys, bool of_deadlines, uint32_t wanted);
entry_id slot_tables_random_key(struct keyspace *keys, bool of_deadlines);
/* Adds the keys at an expiry cursor to `picked`. Returns whether it has been all the way round. */
bool slot_tables_sweep(struct keyspace *keys, struct sweep_cursor *cursor);
/* The first slot from this one on that the cursor stops at, or SLOT_COUNT. */
uint32_t slot_tables_next_stop(const struct keyspace *keys, uint32_t slot);
/* The expires table that it goes through there, or NULL if it only takes one empty step. */
const struct table *slot_tables_swept(const struct keyspace *keys, uint32_t slot);

/* Cron's work in one tick: a look at the size of the next few tables, and up to so many rehash
 * steps. The second returns the steps that it took. */
void slot_tables_resize(struct keyspace *keys);
uint64_t slot_tables_rehash(struct keyspace *keys, uint64_t most_steps);
/* How many of the coming ticks would resize nothing, up to `most`. */
uint64_t slot_tables_quiet_ticks(struct keyspace *keys, uint64_t most);
/* Moves on the place where cron looks. */
void slot_tables_pass_ticks(struct keyspace *keys, uint64_t ticks);

/* Their memory, counted afresh. */
int64_t slot_tables_bytes(const struct keyspace *keys);

#endif
