/* An application as a source. What it gives does not depend on any cache: each read is followed by
 * its fill, and it is the node that leaves out the fills of reads that hit. */
#include "workloads/application/population.h"
#include "workloads/application/sequels.h"
#include "workloads/application/thinning.h"

#include <stdlib.h>

enum { STAGE_REQUESTS = 8, FETCHED_FROM = 1 << 14, MOST_LAPS = 100000 };

struct coming_fill {
    uint32_t fill;     /* or, in a spare place, the next spare one */
    uint32_t ttl_from; /* another fill, or 0 */
    bool is_borrowed;
    struct known_key key;
};

struct due {
    int64_t ns;
    uint32_t place; /* of its fill, which stays put while the heap moves this */
};

struct player {
    struct source source;
    struct memory_budget budget;
    struct allocator allocator;
    const struct application *app, *whole; /* the same, unless the run is sampled */
    struct play play;
    struct factors *factors; /* by group */
    struct key_map changed;  /* arguments, by the original and the group */

    uint32_t request_count, next; /* in a lap */
    int64_t lap_ns, lap_start_ns;
    uint64_t lap;
    struct population *population;
    const struct known_key *cast;
    struct known_key *later_cast;
    bool follows_key, has_ended;

    LIST_OF(struct due) dues; /* a heap, the earliest first */
    LIST_OF(struct coming_fill) coming;
    uint32_t spare_place;
    struct request *ready;
    size_t ready_count;
};

static void expect(struct player *player, const struct coming_fill *fill, int64_t due_ns)
{
    const bool has_spare = player->dues.count < player->coming.count;
    const uint32_t place = has_spare ? player->spare_place : player->coming.count;
    if (has_spare)
        player->spare_place = player->coming.at[place].fill;
    else
        (void)LIST_ADD(&player->allocator, player->coming);
    player->coming.at[place] = *fill;
    (void)LIST_ADD(&player->allocator, player->dues);
    struct due *heap = player->dues.at;
    uint32_t at = player->dues.count - 1;
    for (; at && heap[(at - 1) / 2].ns > due_ns; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = (struct due){due_ns, place};
}

static void drop_earliest(struct player *player)
{
    struct due *heap = player->dues.at;
    player->coming.at[heap->place].fill = player->spare_place;
    player->spare_place = heap->place;
    const size_t count = --player->dues.count;
    const struct due last = heap[count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        prefetch(&heap[4 * child + 3]);
        prefetch(&heap[4 * child + 7]);
        child += heap[child + 1].ns < heap[child].ns;
        if (heap[child].ns >= last.ns)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    for (size_t i = 0; i < count && i < 7; i++)
        prefetch(&player->coming.at[heap[i].place]);
}

static NEVER_INLINE void apply_change(struct player *player, struct request *request,
                                      uint16_t group)
{
    if (change_request(request, player->factors[group]))
        return;
    struct error unused;
    if (!key_map_reserve(&player->changed, 1, &unused))
        allocator_give_up(&player->allocator);
    struct argv **changed =
        key_map_add(&player->changed, mix64(mix64((uintptr_t)request->argv) + group));
    if (!*changed) {
        *changed = allocate_small(&player->allocator, request->argv->size_bytes);
        change_arguments(request->argv, player->factors[group], *changed);
    }
    request->argv = *changed;
}

/* Completes the request that has been put after the ready ones. */
static ALWAYS_INLINE void send(struct player *player, const struct known_key *key, int64_t time_ns,
                               uint16_t flags)
{
    struct request *request = &player->ready[player->ready_count++];
    request->time_ns = time_ns;
    request->flags |= flags;
    if (RARELY(player->play.marks_filled))
        request->class_id = player->app->groups.at[key->group].cohort;
    if (RARELY(factors_matter(player->factors[key->group])))
        apply_change(player, request, key->group);
}

static ALWAYS_INLINE void send_shape(struct player *player, uint32_t shape,
                                     const struct known_key *key, int64_t time_ns, uint16_t flags)
{
    struct request *request = &player->ready[player->ready_count];
    make_request(player->app, shape, key, request);
    request->db = request_names_key(request) ? key->db : request->db;
    send(player, key, time_ns, flags);
}

static void send_look(struct player *player, const struct known_key *key, int64_t time_ns,
                      int64_t due_ns)
{
    player->ready[player->ready_count++] = (struct request){.time_ns = time_ns,
                                                            .key = key->key,
                                                            .operand = (uint64_t)due_ns,
                                                            .flags = REQUEST_AWAITED,
                                                            .op = OP_KEY,
                                                            .db = key->db};
}

static void send_earliest_fill(struct player *player)
{
    const struct coming_fill *fill = &player->coming.at[player->dues.at->place];
    const size_t count = fill_requests(player->app, fill->fill, &fill->key, fill->is_borrowed,
                                       player->ready + player->ready_count);
    const int64_t ttl_ms = player->app->fills.at[fill->ttl_from].ttl_ms;
    for (size_t i = 0; i < count; i++) {
        struct request *request = &player->ready[player->ready_count];
        if (ttl_ms && request->flags & REQUEST_TTL && !request_has_argv(request))
            request->ttl_ms = ttl_ms;
        send(player, &fill->key, player->dues.at->ns, i ? REQUEST_GUARDED : REQUEST_AWAITED);
    }
    drop_earliest(player);
}

/* What is random about a read. */
static uint64_t draw_for(const struct known_key *key, int64_t time_ns)
{
    return mix64((uint64_t)time_ns + key->key);
}

static const int64_t *delay_ns_for(const struct group *group, uint64_t drawn)
{
    return &group->delays_ns.at[scale_below(drawn, group->delays_ns.count)];
}

static void follow_read(struct player *player, const struct captured *read,
                        const struct known_key *key, int64_t time_ns)
{
    const struct application *app = player->app;
    const struct group *group = &app->groups.at[key->group];
    const struct request *request = &app->shapes.at[read->shape].request;
    const uint64_t drawn = draw_for(key, time_ns);
    struct coming_fill fill = {player->lap ? 0 : read->fill, 0, false, *key};
    int64_t due_ns = time_ns;
    if (fill.fill) {
        due_ns += app->fills.at[fill.fill].delay_ns;
    } else if (!(read->marks & GETS_NO_FILL)) {
        fill.fill = fill_for(app, key,
                             request->op == OP_PEEK || group->habit.writes == 0
                                 ? ANY_KIND
                                 : broad_kind(request->kind));
        fill.is_borrowed = !key->fill;
        if (group->jitters)
            fill.ttl_from = group->fills.at[scale_below(mix64(drawn), group->fills.count)];
        if (group->delays_ns.count)
            due_ns += *delay_ns_for(group, drawn);
    }
    if (fill.fill) {
        send_look(player, key, time_ns, due_ns);
        expect(player, &fill, due_ns);
    }
    if (group->refresh_share > 0 && (double)(uint32_t)drawn * 0x1p-32 < group->refresh_share)
        send_shape(player, key->expiry ? key->expiry : group->expiry, key, time_ns, 0);
}

static void send_captured(struct player *player, const struct captured *captured, int64_t time_ns)
{
    const struct application *app = player->app;
    const struct known_key *key = &player->cast[captured->key];
    const struct group *group = &app->groups.at[key->group];
    const struct shape *shape = &app->shapes.at[captured->shape];
    const bool may_create = shape->role == ROLE_ADD && group->habit.usage == USAGE_COUNTER &&
                            shape->request.kind == group->counter_kind &&
                            (key->expiry || group->expiry);
    if (may_create)
        send_look(player, key, time_ns, time_ns);
    send_shape(player, captured->shape, key, time_ns, 0);
    player->follows_key = shape->request.op == OP_KEY;
    if (may_create)
        send_shape(player, key->expiry ? key->expiry : group->expiry, key, time_ns,
                   REQUEST_AWAITED);
    if (shape->role != ROLE_READ || captured->marks & IS_SECOND_LOOK)
        return;
    if (group->sequel && verb_of(app, captured->shape) == verb_of(app, group->lead))
        send_shape(player, group->sequel, key, time_ns, REQUEST_FILL | REQUEST_ON_HIT);
    if (group_gets_fills(group))
        follow_read(player, captured, key, time_ns);
}

static void send_tally(struct player *player, const struct captured *tally, int64_t time_ns)
{
    const struct known_key *key = &player->whole->keys.at[tally->left_out_key];
    player->ready[player->ready_count++] = (struct request){.time_ns = time_ns,
                                                            .key = key->key,
                                                            .operand = tally->left_out_reads,
                                                            .flags = REQUEST_TALLY,
                                                            .op = OP_KEY,
                                                            .db = key->db,
                                                            .class_id = key->class_id};
}

static void start_lap(struct player *player)
{
    const struct application *app = player->app;
    if (!player->population) {
        player->population = population_fit(app, player->request_count, player->lap_ns, true,
                                            player->play.seed, &player->allocator);
        player->cast = player->later_cast =
            allocate(&player->allocator, app->named_keys, sizeof *player->cast);
    }
    population_cast(player->population, ++player->lap, player->later_cast);
    player->lap_start_ns += player->lap_ns;
    player->next = 0;
}

/* Takes each coming request for a read, and fetches its key, then its delay, then its fill. */
static void fetch_ahead(const struct player *player, const struct captured *next)
{
    const struct application *app = player->app;
    const struct captured *near = next + STAGE_REQUESTS, *middle = near + STAGE_REQUESTS,
                          *far = middle + STAGE_REQUESTS;
    prefetch(&player->cast[far->key]);
    prefetch(&app->shapes.at[far->marks & IS_TALLY ? 0 : far->shape]);

    const struct known_key *key = &player->cast[middle->key];
    const struct group *group = &app->groups.at[key->group];
    if (group->delays_ns.count)
        prefetch(delay_ns_for(group, draw_for(key, player->lap_start_ns + middle->time_ns)));
    if (group->fills.count)
        prefetch(pick_address(key->fill, key, fill_to_borrow(group, key->key, 0)));

    key = &player->cast[near->key];
    group = &app->groups.at[key->group];
    if (group->fills.count) {
        const uint32_t *fill =
            pick_address(key->fill, &key->fill, fill_to_borrow(group, key->key, 0));
        prefetch(&app->fills.at[*fill]);
    }
}

static void step(struct player *player)
{
    const struct application *app = player->app;
    const int64_t until_ns = player->play.until_ns;
    if (player->next == player->request_count && player->request_count &&
        player->lap_start_ns + player->lap_ns <= until_ns)
        start_lap(player);
    const struct captured *captured =
        player->next < player->request_count ? &app->requests.at[player->next] : NULL;
    const int64_t time_ns = captured ? player->lap_start_ns + captured->time_ns
                                     : most_of(until_ns, application_length_ns(player->whole));
    const bool is_within_command =
        captured && !(captured->marks & IS_TALLY) &&
        (player->follows_key || app->shapes.at[captured->shape].request.flags & REQUEST_CONTINUES);
    if (player->dues.count && player->dues.at->ns <= time_ns - is_within_command) {
        send_earliest_fill(player);
    } else if (!captured || (until_ns != NOT_GIVEN && time_ns > until_ns)) {
        player->has_ended = true;
    } else {
        if (++player->next + 3 * STAGE_REQUESTS < player->request_count &&
            player->whole->named_keys >= FETCHED_FROM)
            fetch_ahead(player, captured);
        if (!(captured->marks & IS_MOVED))
            send_captured(player, captured, time_ns);
        else if (captured->marks & IS_TALLY)
            send_tally(player, captured, time_ns);
    }
}

static bool play_on(struct source *source, struct batch *batch, struct error *err)
{
    struct player *player = (struct player *)source;
    if (RAN_OUT_OF_MEMORY(player))
        return fail_for_memory(err);
    while (player->ready_count < BATCH_LENGTH && !player->has_ended)
        step(player);
    batch->count = player->ready_count < BATCH_LENGTH ? player->ready_count : BATCH_LENGTH;
    player->ready_count -= batch->count;
    memcpy(batch->requests, player->ready, batch->count * sizeof *player->ready);
    memmove(player->ready, player->ready + batch->count,
            player->ready_count * sizeof *player->ready);
    const int64_t end_ns = player->play.until_ns > 0 ? player->play.until_ns : player->lap_ns;
    source->progress = batch->count ? (double)batch->requests->time_ns / (double)(end_ns + 1) : 1;
    return true;
}

static void close_player(struct source *source)
{
    struct player *player = (struct player *)source;
    key_map_destroy(&player->changed);
    release_all(&player->allocator);
    free(player);
}

static bool start_player(struct player *player, struct error *err)
{
    if (RAN_OUT_OF_MEMORY(player))
        return fail_for_memory(err);
    const struct application *whole = player->whole;
    const struct application *app = player->app =
        player->play.share.below ? application_thin(whole, player->play.share, &player->allocator)
                                 : whole;
    player->cast = app->keys.at;
    player->ready = allocate(&player->allocator, BATCH_LENGTH + application_longest_fill(app) + 2,
                             sizeof *player->ready);
    player->factors = allocate(&player->allocator, app->groups.count, sizeof *player->factors);
    for (uint32_t i = 0; i < app->groups.count; i++)
        player->factors[i] = player->play.changes ? factors_for(player->play.changes,
                                                                group_prefix(&app->groups.at[i]))
                                                  : (struct factors){1, 1};
    const int64_t length_ns = application_length_ns(whole), fit_ns = player->play.fit_ns;
    player->request_count = app->requests.count;
    player->lap_ns = length_ns + length_ns / most_of(1, (int64_t)whole->requests.count - 1) + 1;
    if (fit_ns != NOT_GIVEN && fit_ns < length_ns) {
        player->lap_ns = fit_ns;
        while (app->requests.at[player->request_count - 1].time_ns >= fit_ns &&
               --player->request_count)
            continue;
        if (player->play.until_ns == NOT_GIVEN)
            player->play.until_ns = length_ns;
    }
    return player->play.until_ns / MOST_LAPS <= player->lap_ns ||
           fail_usage(err, "%s of traffic is too little to go on from for %s",
                      format_seconds((double)player->lap_ns / 1e9).text,
                      format_seconds((double)player->play.until_ns / 1e9).text);
}

struct source *application_play(const struct application *app, const struct play *play,
                                struct error *err)
{
    struct player *player = malloc(sizeof *player);
    if (!player) {
        fail_for_memory(err);
        return NULL;
    }
    *player = (struct player){.source = {play_on, close_player, 0, app->info},
                              .allocator.budget = &player->budget,
                              .whole = app,
                              .play = *play,
                              .changed.value_bytes = sizeof(uint64_t)};
    if (start_player(player, err))
        return &player->source;
    close_player(&player->source);
    return NULL;
}
