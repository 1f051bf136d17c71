#include "core/command/serve.h"

#include "core/command/first_use.h"
#include "core/command/values_ahead.h"
#include "core/eviction/eviction.h"
#include "core/types/call.h"
#include "core/types/plain.h"

static void remember_key(struct node *node, const struct request *request)
{
    if (node->named_count == node->named_capacity) {
        node->named_capacity = 2 * node->named_capacity + 16;
        node->named_keys =
            allocate_more(node->allocator, node->named_keys, node->named_capacity, sizeof *request);
    }
    node->named_keys[node->named_count++] = *request;
}

/* The fills that clients owe, each by its key and time. Open-addressed, and at most a quarter full,
 * since most searches are for what is not there. */
struct awaited_fills {
    uint64_t mask, count;
    uint64_t tags[];
};

static uint64_t tag_of(uint64_t key, int64_t due_ns)
{
    return mix64(key + (uint64_t)due_ns) | UINT64_C(1) << 63;
}

static void place(struct awaited_fills *fills, uint64_t tag)
{
    uint64_t at = tag & fills->mask;
    while (fills->tags[at])
        at = (at + 1) & fills->mask;
    fills->tags[at] = tag;
    fills->count++;
}

static void awaited_add(struct node *node, uint64_t key, int64_t due_ns)
{
    struct awaited_fills *old = node->awaited;
    if (!old || old->count > old->mask / 4) {
        const size_t slots = old ? 2 * ((size_t)old->mask + 1) : 256;
        node->awaited = allocate(node->allocator, 1, sizeof *old + slots * sizeof *old->tags);
        node->awaited->mask = slots - 1;
        for (size_t i = 0; old && i <= old->mask; i++)
            if (old->tags[i])
                place(node->awaited, old->tags[i]);
        release(node->allocator, old);
    }
    place(node->awaited, tag_of(key, due_ns));
}

/* Whether such a fill was owed. It then no longer is. */
static bool awaited_take(struct node *node, uint64_t key, int64_t due_ns)
{
    struct awaited_fills *fills = node->awaited;
    if (!fills)
        return false;
    const uint64_t tag = tag_of(key, due_ns);
    uint64_t at = tag & fills->mask;
    for (; fills->tags[at] != tag; at = (at + 1) & fills->mask)
        if (!fills->tags[at])
            return false;
    fills->tags[at] = 0;
    fills->count--;
    /* What was placed past it must not be cut off from its home. */
    for (uint64_t moved; (moved = fills->tags[at = (at + 1) & fills->mask]);) {
        fills->tags[at] = 0;
        fills->count--;
        place(fills, moved);
    }
    return true;
}

static bool is_needless_fill(struct node *node, const struct request *request)
{
    const bool is_awaited = (request->flags & REQUEST_AWAITED) == REQUEST_AWAITED;
    if (is_awaited && request->op != OP_KEY) {
        node->is_filling = awaited_take(node, request->key, request->time_ns);
    } else if (request->flags & REQUEST_FILL) {
        const entry_id id = key_find(node, request->db, request->key);
        const bool is_absent = !id || key_is_stale(node, id);
        if (is_awaited && is_absent)
            awaited_add(node, request->key, (int64_t)request->operand);
        node->is_filling = request->flags & REQUEST_ON_HIT ? !is_absent : is_absent && !is_awaited;
    }
    node->stats.needless_fills += !node->is_filling;
    return !node->is_filling;
}

static unsigned traits_of(const struct node *node, const struct request *request)
{
    if (request_has_argv(request))
        return command_traits(request->argv, node->server);
    return plain_denies_oom(request->op)                     ? GROWS
           : request->op > OP_PEEK && request->op != OP_PING ? WRITES
                                                             : READS;
}

/* With memory full, as processCommand and scriptVerifyOOM. A transaction is refused whole if any of
 * it may allocate, and up to 7.2 in any case, since its queue takes memory too. A script is stopped
 * at a command that may allocate, unless it has written already: it must not be left half done. */
static NEVER_INLINE bool is_let_through(struct node *node, const struct request *request,
                                        unsigned traits)
{
    enum verdict *verdict = &node->eviction.verdict;
    const bool queued = request->flags & REQUEST_QUEUED;
    if (*verdict == VERDICT_REFUSED) {
        if (queued && traits & DENY_OOM)
            plain_refuse(node, request);
        return false;
    }
    if (traits & DENY_OOM)
        plain_refuse(node, request);
    const bool opens_transaction = queued && !(request->flags & REQUEST_CONTINUES);
    if (traits & DENY_OOM || request->flags & REQUEST_GROWS_LATER ||
        (opens_transaction && !node_is_since(node, SINCE_BOTH(704, 800))))
        *verdict = VERDICT_REFUSED;
    else if (traits & WRITES)
        *verdict = VERDICT_FITS;
    return *verdict != VERDICT_REFUSED;
}

static NEVER_INLINE void serve_other(struct node *node, const struct request *request)
{
    if (RARELY(request->flags & (REQUEST_FILL | REQUEST_GUARDED)) &&
        is_needless_fill(node, request))
        return;
    if (RARELY(request->op == OP_KEY)) {
        remember_key(node, request);
        return;
    }
    if (node->settings.command_bytes && request->op != OP_SET)
        note_first_use(node, request);
    const struct target target = target_of(node, request);
    const unsigned traits = traits_of(node, request);
    if (make_room(node, request, traits & DENY_OOM) || node->obeying_master ||
        is_let_through(node, request, traits)) {
        if (request_has_argv(request))
            call_run(node, request);
        else
            plain_run(&target);
    }
    node->named_count = 0;
}

static NEVER_INLINE void search_and_read(struct node *node, const struct request *request)
{
    struct database *database = &node->keys.databases[request->db];
    node->request = request;
    if (!lookup_to_read(node, database, request) && request->op == OP_FETCH)
        plain_refill(node, database, request);
}

/* What a read must stay within to need neither the event loop, nor the clocks, nor make_room. */
struct calm {
    int64_t until_ns, argument_bytes;
};

/* It lasts for as long as reads hit, since they change no memory. */
static ALWAYS_INLINE struct calm calm_of(const struct node *node)
{
    const struct ledger *ledger = &node->ledger;
    struct calm calm = {least_of(node->horizon_ns, node->clocks_expire_ns), INT64_MAX};
    if (ledger->limit_bytes)
        calm.argument_bytes =
            node->eviction.verdict != VERDICT_FITS || node->eviction.over_since_ns >= 0
                ? 0
                : least_of(ledger->limit_bytes, node->stats.peak_demand_bytes) - ledger->used_bytes;
    return calm;
}

/* Moves the clock to a read, unless it would end the calm. */
static ALWAYS_INLINE bool reach_calmly(struct node *node, const struct request *request,
                                       struct calm calm)
{
    const int64_t now_ns = most_of(request->time_ns, node->now_ns);
    if (RARELY(now_ns >= calm.until_ns ||
               string_object_bytes(&node->keys.footprint, request->key_bytes) >
                   calm.argument_bytes))
        return false;
    node_set_time(node, now_ns);
    return true;
}

/* Serves the first read, and up to `count` for as long as they are alike and hit. Each guess is its
 * request's key, or any other: a right one spares the search. */
static ALWAYS_INLINE size_t serve_reads(struct node *node, const struct request *request,
                                        const entry_offset *guesses, size_t count,
                                        enum touch_mode mode, bool is_still)
{
    struct entry *const entries = node->keys.space.arena.entries;
    const uint32_t likeness = request_likeness(request);
    const uint8_t db = request->db, class_id = request->class_id;
    const struct calm calm = calm_of(node);
    size_t hits = 0;
    bool is_hit = !RARELY(node->keys.space.rehashing);
    while (is_hit && (is_hit = is_plain_hit(node, entries, guesses[hits], db, request->key))) {
        if (mode == TOUCH_ORDER)
            node->request = request;
        entry_touch(node, entry_at(entries, guesses[hits]), id_of_offset(guesses[hits]), mode);
        if (++hits == count || request_likeness(++request) != likeness ||
            !(is_still || reach_calmly(node, request, calm)))
            break;
    }
    node_database(node, db)->tallies[class_id].hits += hits;
    if (is_hit)
        return hits;
    search_and_read(node, request);
    return hits + 1;
}

/* Whether the event loop has work to do between this request and the one before it. */
static ALWAYS_INLINE bool must_wait(const struct node *node, const struct request *request,
                                    const struct request *first)
{
    return RARELY(most_of(request->time_ns, node->now_ns) >= node->horizon_ns) &&
           request != first && request->time_ns != request[-1].time_ns;
}

/* Returns how many were served before one that must wait. */
static ALWAYS_INLINE size_t serve_group(struct node *node, const struct request *first,
                                        const struct request *request, const entry_offset *guesses,
                                        size_t count, enum touch_mode mode)
{
    const int64_t last_arrival_ns = request[count - 1].time_ns;
    size_t left = count;
    while (left && !must_wait(node, request, first)) {
        node_reach(node, request->time_ns);
        node->request = request;
        size_t served = 1;
        if (request->op > OP_GET) {
            serve_other(node, request);
        } else if (request->time_ns == last_arrival_ns && !node->ledger.limit_bytes) {
            /* Most traces count whole seconds, so the clock seldom has to move. */
            served = serve_reads(node, request, guesses, left, mode, true);
        } else {
            make_room(node, request, false);
            served = serve_reads(node, request, guesses, left, mode, false);
        }
        request += served;
        guesses += served;
        left -= served;
    }
    return count - left;
}

static ALWAYS_INLINE size_t serve_groups(struct node *node, const struct request *requests,
                                         size_t count, enum touch_mode mode)
{
    struct lookahead *ahead = &node->lookahead;
    size_t served = 0;
    for (size_t offered = 0; served == offered && served < count;) {
        if (ahead->taken == ahead->ready) {
            lookahead_advance(node, requests + served, count - served);
            if (RARELY(node->keys.space.arena.details))
                values_fetch_ahead(node, requests + served);
        }
        const size_t ready =
            (size_t)least_of((int64_t)(count - served), ahead->ready - ahead->taken);
        const size_t done = serve_group(node, requests, requests + served,
                                        &ahead->guesses[ahead->taken], ready, mode);
        ahead->taken += (uint32_t)done;
        offered += ready;
        served += done;
    }
    node->request = NULL;
    return served;
}

/* The loop is compiled once for each of the usual things that a hit does. */
size_t commands_serve(struct node *node, const struct request *requests, size_t count)
{
    switch (node->touch_mode) {
    case TOUCH_STAMP:
        return serve_groups(node, requests, count, TOUCH_STAMP);
    case TOUCH_HITS:
        return serve_groups(node, requests, count, TOUCH_HITS);
    case TOUCH_REQUEUE:
        return serve_groups(node, requests, count, TOUCH_REQUEUE);
    default:
        return serve_groups(node, requests, count, node->touch_mode);
    }
}
