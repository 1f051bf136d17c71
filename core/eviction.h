/* Eviction.
 *
 * Before every command, reads included, a server that is over maxmemory removes keys until it has
 * freed the excess. It keeps no order of use: for each victim it samples a few keys from every
 * database, offers them to a small pool of the best candidates so far, and takes the pool's best.
 * Deadlines play no part, so a live key may go while a dead one stays. When no candidate is left,
 * commands that could allocate are refused. */
#ifndef CORE_EVICTION_H
#define CORE_EVICTION_H

#include "core/keyspace.h"

/* One round, limited by the tenacity, for a command whose arguments take `pending_bytes`. False if
 * memory is over the limit and nothing can be evicted. */
bool eviction_round(struct keyspace *keyspace, int64_t pending_bytes);
/* The round that each turn of the event loop does while the timer runs. */
void eviction_timer(struct keyspace *keyspace);
/* Evicts until one more key fits under max-keys. False if it cannot. */
bool eviction_free_slot(struct keyspace *keyspace);
void eviction_reconfigure(struct keyspace *keyspace, const struct settings *old);

#endif
