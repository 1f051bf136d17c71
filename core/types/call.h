/* A command in progress, and how its handler reaches keys.
 *
 * A handler only changes values. When it returns, the memory of every value that it opened is
 * booked, a collection left empty is deleted, a new value is stored, and the replica is told. */
#ifndef CORE_TYPES_CALL_H
#define CORE_TYPES_CALL_H

#include "core/node/keys.h"
#include "core/types/command.h"

struct call {
    struct node *node;
    const struct redis_command *command;
    const struct argv *argv;
    const struct arg *args; /* these two are argv's */
    uint32_t count;
    bool wrong_type; /* a key held another type, which ends the command */

    const struct request *sent;
    struct request key; /* the key last asked for, with its class */
    uint32_t key_hint;
    struct value *added;
    uint32_t added_at;
    bool replaces;

    const struct wait *woken; /* if the command had blocked, and is being run again */
    struct waiter *waiter;    /* if it has just blocked */
    bool is_blocked;
};

/* Runs a request of OP_COMMAND that has been let through. */
void call_run(struct node *node, const struct request *request);
/* Serves the clients that a transaction, script or deletion has left ready. */
void call_serve_blocked(struct node *node);

/* What a lookup does besides expiring a stale key. */
enum lookup_effect {
    LOOK_ONLY = 0,
    LOOK_COUNTS = 1,
    LOOK_TOUCHES = 2,
    LOOK_TO_CHANGE = 4,
    LOOK_TO_READ = LOOK_COUNTS | LOOK_TOUCHES,    /* lookupKeyRead */
    LOOK_TO_WRITE = LOOK_TOUCHES | LOOK_TO_CHANGE /* lookupKeyWrite */
};

/* The key that argument `at` names, or 0. */
entry_id call_lookup(struct call *call, uint32_t at, enum lookup_effect effect);
/* Its value. NULL if there is none, or if it is of another kind, which sets wrong_type. */
struct value *call_value(struct call *call, uint32_t at, enum value_kind kind,
                         enum lookup_effect effect);

/* These two take the kind from the command's row. */
static inline struct value *call_read(struct call *call, uint32_t at)
{
    return call_value(call, at, call->command->kind, LOOK_TO_READ);
}

static inline struct value *call_write(struct call *call, uint32_t at)
{
    return call_value(call, at, call->command->kind, LOOK_TO_WRITE);
}

/* Each takes over a new value, which the handler may go on changing. A command has at most one.
 * The first is for a key found absent. The second is as the STORE commands end: it replaces what
 * the key holds and clears its deadline, or deletes the key if the value is empty or NULL. */
void call_add(struct call *call, uint32_t at, struct value *value);
void call_store(struct call *call, uint32_t at, struct value *value);

/* For a command that may block: had its client been waiting, it could not have sent it. */
void call_forget_wait(const struct call *call);
/* Does that, and is false unless argument `at` is a time-out in seconds. */
bool call_timeout(const struct call *call, uint32_t at, int64_t *timeout_ms);
/* Ends a command that has found nothing in the keys from `first` up to `end`. Its handler is run
 * again when one of them comes to hold the row's kind. In a transaction or script, nothing waits.
 */
void call_block(struct call *call, uint32_t first, uint32_t end, int64_t timeout_ms);

/* How COPY and the STORE commands look up their sources. They count hits from 7.0. */
static inline enum lookup_effect call_source_effect(const struct call *call)
{
    return server_is_since(call->node->server, SINCE(700)) ? LOOK_TO_READ : LOOK_TOUCHES;
}

/* False unless argument `at` is the number of one of the server's databases. */
bool call_database(const struct call *call, uint32_t at, uint8_t *db);
/* The deadline that a time in the arguments means, as the server's Unix time. */
int64_t call_deadline_ms(const struct call *call, int64_t ms, bool is_absolute);
/* A handler for commands that only read each of their keys, and stop at a wrong type. */
void call_read_keys(struct call *call);

uint32_t next_of_many_key_places(const struct redis_command *command, const struct arg *args,
                                 uint32_t count, uint32_t at);

/* Steps through a command's keys: for (at = 0; (at = next_key_place(..., at));) */
static inline uint32_t next_key_place(const struct redis_command *command, const struct arg *args,
                                      uint32_t count, uint32_t at)
{
    const struct key_places *keys = &command->keys;
    if (RARELY(keys->first != 1 || keys->last != 1 || keys->count_at))
        return next_of_many_key_places(command, args, count, at);
    return !at && count > 1;
}

static inline bool node_is_since(const struct node *node, struct release release)
{
    return server_is_since(node->server, release);
}

#endif
