/* Finds the keys of the coming requests all at once.
 *
 * One lookup waits for memory at each link of a chain. Many lookups, taken a link at a time, wait
 * together. What they find is only a guess, since the requests in between change the tables. */
#ifndef CORE_LOOKAHEAD_H
#define CORE_LOOKAHEAD_H

#include "core/arena.h"

enum { LOOKAHEAD = 128 };

struct keyspace;

struct lookahead {
    uint32_t taken, count;
    entry_id guesses[LOOKAHEAD];
};

/* Guesses for as many of the requests as fit. */
void lookahead_fill(struct keyspace *keyspace, const struct request *requests, size_t count);

#endif
