/* Turns commands into requests, and keeps their arguments and names until it is cleared. Whoever
 * makes commands, from a capture or from nothing, makes them here. */
#ifndef WORKLOADS_REQUEST_LIST_H
#define WORKLOADS_REQUEST_LIST_H

#include "core/command/table.h"
#include "workloads/source.h"

struct named_request {
    struct request request;
    struct key_name name;
};

/* Starts zeroed. */
struct request_list {
    struct named_request *items;
    size_t count, capacity;
    struct list_chunk *chunks;
    bool drops_names; /* nobody will ask for them */
    bool is_verbatim; /* each command stays whole, with all its bytes, to be sent to a server */
};

/* Who sent a command, and when. */
struct sender_stamp {
    struct request request; /* its time, database and class; flags of blocks, fills and NO_TOUCH */
    int64_t origin_unix_ms;
    uint64_t client;
};

/* Adds one request for each key, or one if it names none. Arguments that have bytes need no digest
 * yet, and are changed. `is_rejected`, if not NULL, is set if they are plainly wrong. */
bool request_list_add(struct request_list *list, const struct redis_command *command,
                      struct arg *args, size_t count, const struct sender_stamp *stamp,
                      bool *is_rejected, struct error *err);
/* Adds a request as it is, with a copy of its name. */
bool request_list_put(struct request_list *list, const struct request *request,
                      struct key_name name, struct error *err);
/* Keeps some memory for the next commands. */
void request_list_clear(struct request_list *list);
void request_list_free(struct request_list *list);

#endif
