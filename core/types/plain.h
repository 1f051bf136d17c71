/* Plain requests: the commands that strings and bare keys need, with no arguments but a size, a TTL
 * and some flags. Traces and generators make nothing else, so these are the hot path. */
#ifndef CORE_TYPES_PLAIN_H
#define CORE_TYPES_PLAIN_H

#include "core/node/lookup.h"

/* A request, with where it is served. */
struct target {
    struct node *node;
    struct database *database;
    const struct request *request;
};

static inline struct target target_of(struct node *node, const struct request *request)
{
    return (struct target){node, node_database(node, request->db), request};
}

/* Runs any plain request that has been let through. Returns the key if it now has a new value. */
entry_id plain_run(const struct target *target);
bool plain_denies_oom(enum operation op);
/* The SET with which a client follows a miss: a command of its own, with its own eviction check. */
void plain_refill(struct node *node, struct database *database, const struct request *request);
/* Counts a write as refused for lack of memory. */
void plain_refuse(struct node *node, const struct request *request);

/* The steps of those, for commands that have arguments. */
entry_id plain_lookup_to_write(const struct target *target);
/* The end of a SET; `id` is the key that it found, or 0. Returns it, or 0 if nothing is stored. */
entry_id plain_store(const struct target *target, entry_id id);
/* For a string that the server made itself: its buffer keeps its slack, as a client's may not. */
void plain_make_raw(struct node *node, entry_id id);
/* Makes a string, found or 0, at least `length` long, as SETRANGE does. */
void plain_lengthen(const struct target *target, entry_id id, int64_t length);
/* Readies the policy for a new key, and evicts if max-keys asks for it. False if it is refused. */
bool plain_admit(const struct target *target);
/* Frees a value that is about to be replaced, within a change of its key. */
void plain_drop_value(struct node *node, entry_id id, bool next_is_embedded);
/* Takes 0 too. */
void plain_delete(struct node *node, entry_id id, bool in_background);
/* For a request with REQUEST_TTL. */
int64_t plain_deadline_ms(const struct node *node, const struct request *request);
/* The kind that a string of this kind is stored as. */
uint8_t plain_stored_kind(const struct node *node, uint8_t kind);

#endif
