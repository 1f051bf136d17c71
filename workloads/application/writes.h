/* The first pass of the inference: follows each key through the capture, marks what each request
 * must have met, and gathers the writes that belong together. */
#ifndef WORKLOADS_APPLICATION_WRITES_H
#define WORKLOADS_APPLICATION_WRITES_H

#include "workloads/application/model.h"

/* No back end is waited for longer. */
#define LONGEST_DELAY_NS (16 * NS_PER_S)

/* Clients that missed together take up to this many times as long as the quickest of them. */
enum { STAMPEDE_WAITS = 4 };

/* Commands that store one key in one go, such as HSET and EXPIRE. Places are in the capture. */
struct write {
    uint32_t first, last;
    uint32_t value_at;     /* the first that gives it a value */
    uint32_t read;         /* the last one before it that no write has claimed; plus 1 */
    uint32_t unread_write; /* the last one before it that no read had followed; or 0 */
    int64_t since_read_ns; /* NEVER_NS without a read */
    int64_t until_read_ns; /* the same with time reversed: a read follows one write at most */
    int64_t delay_ns;      /* since the first read that waited for it, where that is plain; or -1 */
    bool has_value, has_ttl;
    bool is_straggler; /* of a stampede, whose first write has already brought the key back */
};

struct writes {
    LIST_OF(struct write) list;
    uint32_t *next; /* for each place in a write, the following one */
};

struct writes writes_gather(struct application *app);

#endif
