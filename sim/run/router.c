#include "sim/run/router.h"

#include "core/base/array.h"
#include "core/request/slot.h"

#include <stdlib.h>

enum { QUEUE_LENGTH = 512 };

struct queue_to_primary {
    struct simulation *simulation;
    size_t count;
    struct request requests[QUEUE_LENGTH];
};

struct router {
    uint16_t owners[SLOT_COUNT];
    struct request *named; /* the OP_KEY requests of the coming command */
    size_t named_count, named_capacity;
    size_t last, filler; /* the primaries of the last request, and of the last fill */
    bool has_arguments;  /* a queued request has, and they will not outlast its batch */
    uint64_t refused_commands;
    size_t count;
    struct queue_to_primary queues[];
};

struct router *router_create(struct simulation *const *primaries, size_t count, struct error *err)
{
    struct router *router = calloc(1, sizeof *router + count * sizeof *router->queues);
    if (!router) {
        error_set(err, false, "out of memory");
        return NULL;
    }
    router->count = count;
    for (uint32_t i = 0, slot = 0; i < count; i++) {
        router->queues[i].simulation = primaries[i];
        for (const uint32_t end = first_slot_of_primary(i + 1, count); slot < end; slot++)
            router->owners[slot] = (uint16_t)i;
    }
    return router;
}

void router_destroy(struct router *router)
{
    if (router)
        free(router->named);
    free(router);
}

uint64_t router_refused_commands(const struct router *router)
{
    return router->refused_commands;
}

static bool deliver(struct queue_to_primary *queue, struct error *err)
{
    const size_t count = queue->count;
    queue->count = 0;
    return !count || simulation_feed(queue->simulation, queue->requests, count, err);
}

static bool send_to(struct router *router, size_t primary, struct request request,
                    struct error *err)
{
    struct queue_to_primary *queue = &router->queues[primary];
    if (primary != router->last)
        request.flags &= (uint16_t)~REQUEST_CONTINUES;
    router->last = primary;
    router->has_arguments |= request_has_argv(&request);
    queue->requests[queue->count++] = request;
    return queue->count < QUEUE_LENGTH || deliver(queue, err);
}

/* What depends on a fill may go to another primary, which knows nothing of that. */
static bool route(struct router *router, size_t primary, struct request request, struct error *err)
{
    if (request.flags & REQUEST_FILL) {
        router->filler = primary;
    } else if (request.flags & REQUEST_GUARDED && primary != router->filler) {
        struct queue_to_primary *queue = &router->queues[router->filler];
        if (!deliver(queue, err))
            return false;
        if (!simulation_node(queue->simulation)->is_filling)
            return true;
        request.flags &= (uint16_t)~REQUEST_GUARDED;
    }
    return send_to(router, primary, request, err);
}

static bool hold_back(struct router *router, const struct request *request, struct error *err)
{
    if (!ARRAY_RESERVE(router->named, router->named_capacity, router->named_count + 1))
        return fail(err, "out of memory");
    router->named[router->named_count++] = *request;
    return true;
}

static bool route_command(struct router *router, const struct request *request, struct error *err)
{
    const uint32_t slot = slot_of_key(request->key);
    const size_t count = router->named_count;
    router->named_count = 0;
    for (size_t i = 0; i < count; i++)
        if (slot_of_key(router->named[i].key) != slot) {
            router->refused_commands++;
            return true;
        }
    for (size_t i = 0; i < count; i++)
        if (!route(router, router->owners[slot], router->named[i], err))
            return false;
    return route(router, router->owners[slot], *request, err);
}

static bool take(struct router *router, const struct request *request, struct error *err)
{
    if (request->op == OP_KEY && (request->flags & REQUEST_AWAITED) != REQUEST_AWAITED)
        return hold_back(router, request, err);
    if (request_names_key(request))
        return route_command(router, request, err);
    if (request->op != OP_FLUSHDB && request->op != OP_FLUSHALL)
        return route(router, router->last, *request, err);
    for (size_t i = 0; i < router->count; i++)
        if (!send_to(router, i, *request, err))
            return false;
    return true;
}

bool router_feed(struct router *router, const struct request *requests, size_t count,
                 struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!take(router, &requests[i], err))
            return false;
    if (count && !router->has_arguments)
        return true;
    router->has_arguments = false;
    for (size_t i = 0; i < router->count; i++)
        if (!deliver(&router->queues[i], err))
            return false;
    return true;
}
