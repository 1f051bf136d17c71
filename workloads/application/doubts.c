/* Such a read hit, or else it is of a key that nobody stores. Left to itself, it is taken for a hit
 * where the prefix gets fills, and for a miss elsewhere. But INFO counts the misses, and those that
 * no fill accounts for must be among these reads.
 *
 * A prefix whose TTL is shorter than the capture tells its own: by then every key of time 0 has
 * gone, so the doubtful reads that still come are misses, and they came as often before. The rest
 * are laid first at the prefixes that are never written, then at those that are written regardless,
 * and last at those that get fills. */
#include "workloads/application/doubts.h"

enum tier { NEVER_WRITTEN, WRITTEN, FILLED, TIER_COUNT };

/* INFO is not read at quite the capture's ends. */
#define NOISE_SHARE 0.005

static enum tier tier_of(const struct group *group)
{
    return group_gets_fills(group) ? FILLED : group->habit.writes != 0 ? WRITTEN : NEVER_WRITTEN;
}

/* The share of a capture that has to be left after a TTL for its misses to be counted. */
#define LEAST_LATE_SHARE 0.1

/* Of a group's doubtful reads. The late ones come when no key of time 0 can be left. */
struct doubt {
    int64_t late_from_ns, late_until_ns;
    double reads, late_reads, reads_of_late_keys;
    double unfilled_misses, late_unfilled_misses; /* beyond doubt, where there are no fills */
    double share;                                 /* of the other keys, that was missing */
    bool is_settled, trusts_lateness;
};

struct key_doubt {
    bool is_written, is_late;
};

struct tallies {
    double reads, sure_misses;
    /* Reads of keys that were last known to be there, by tier; and those that got a fill. */
    double rereads[TIER_COUNT], refills;
    struct doubt *groups;
    struct key_doubt *keys;
};

static struct doubt doubt_for(const struct application *app, const struct group *group)
{
    int64_t ttl_ms = group->saved_ttl_ms;
    bool all_expire = group->habit.writes > 0;
    for (uint32_t i = 0; i < group->fills.count; i++) {
        ttl_ms = most_of(ttl_ms, app->fills.at[group->fills.at[i]].ttl_ms);
        all_expire &= app->fills.at[group->fills.at[i]].ttl_ms > 0;
    }
    /* The last reads' fills are yet to come. */
    const int64_t length_ns = application_length_ns(app);
    const int64_t until_ns =
        length_ns - (group->delays_ns.count ? group->delays_ns.at[group->delays_ns.count - 1] : 0);
    const bool has_late_part = all_expire && (double)(until_ns - ttl_ms * NS_PER_MS) >
                                                 LEAST_LATE_SHARE * (double)length_ns;
    return has_late_part
               ? (struct doubt){.late_from_ns = ttl_ms * NS_PER_MS, .late_until_ns = until_ns}
               : (struct doubt){0};
}

static void take_clue(struct application *app, const struct captured *request)
{
    const struct group *group = &app->groups.at[app->keys.at[request->key].group];
    const enum role role = app->shapes.at[request->shape].role;
    struct clue *clue = &app->clues[request->key];
    if (request->marks & IS_SECOND_LOOK)
        return;
    if (role != ROLE_READ && (role != ROLE_ADD || group->habit.usage != USAGE_COUNTER)) {
        clue->uses += !group_gets_fills(group) && role != ROLE_EXPIRE;
        return;
    }
    clue->uses++;
    if (request->marks & (MET_ABSENT | MET_PRESENT) || !(request->marks & MET_UNWRITTEN) ||
        clue->missed_at_ns != NEVER_NS)
        return;
    if (!clue->is_open)
        clue->first_read_ns = request->time_ns;
    /* A renewed TTL says nothing of the first one. */
    if (request->fill)
        clue->missed_at_ns = request->time_ns;
    else if (!clue->is_open || group->habit.usage != USAGE_SLIDING)
        clue->hit_until_ns = request->time_ns;
    clue->is_open = true;
}

static bool is_sure_miss(const struct captured *read)
{
    return read->fill || read->marks & MET_ABSENT;
}

static bool is_doubtful(const struct application *app, const struct tallies *tallies,
                        const struct captured *read)
{
    return (read->marks & (MET_ABSENT | MET_PRESENT | MET_UNWRITTEN)) == MET_UNWRITTEN &&
           !read->fill && !(read->marks & IS_MOVED) &&
           !(tallies->keys[read->key].is_written &&
             group_gets_fills(&app->groups.at[app->keys.at[read->key].group]));
}

static bool is_late_in(const struct doubt *doubt, const struct captured *read)
{
    return read->time_ns > doubt->late_from_ns && read->time_ns < doubt->late_until_ns;
}

static void count_sure(const struct application *app, struct tallies *tallies,
                       const struct captured *read)
{
    const uint16_t group = app->keys.at[read->key].group;
    const enum tier tier = tier_of(&app->groups.at[group]);
    struct doubt *doubt = &tallies->groups[group];
    const bool is_reread = (read->marks & (MET_PRESENT | IS_SECOND_LOOK)) == MET_PRESENT;
    tallies->sure_misses += is_sure_miss(read);
    tallies->rereads[tier] += is_reread;
    tallies->refills += is_reread && read->fill;
    if (tier != FILLED && is_sure_miss(read)) {
        doubt->unfilled_misses++;
        doubt->late_unfilled_misses += is_late_in(doubt, read);
    }
}

static void count_doubtful(const struct application *app, struct tallies *tallies,
                           const struct captured *read)
{
    const uint16_t group = app->keys.at[read->key].group;
    struct doubt *doubt = &tallies->groups[group];
    const bool is_renewed = app->groups.at[group].habit.usage == USAGE_SLIDING &&
                            read->time_ns > app->clues[read->key].first_read_ns;
    const bool is_late = is_late_in(doubt, read) && !is_renewed;
    doubt->reads++;
    doubt->late_reads += is_late;
    tallies->keys[read->key].is_late |= is_late;
    doubt->reads_of_late_keys += tallies->keys[read->key].is_late;
}

static void take_tallies(struct application *app, struct tallies *tallies)
{
    const struct captured *const end = app->requests.at + app->requests.count;
    for (uint32_t i = 0; i < app->named_keys; i++)
        app->clues[i] = (struct clue){.hit_until_ns = -1, .missed_at_ns = NEVER_NS};
    for (uint32_t i = 0; i < app->groups.count; i++)
        tallies->groups[i] = doubt_for(app, &app->groups.at[i]);
    for (const struct captured *request = app->requests.at; request < end; request++) {
        fetch_coming(app, (uint32_t)(request - app->requests.at));
        const enum role role = app->shapes.at[request->shape].role;
        tallies->keys[request->key].is_written |= role == ROLE_STORE || role == ROLE_ADD;
        take_clue(app, request);
    }
    /* Backwards, so that a key is known to be late when its early reads are met. */
    for (const struct captured *request = end; request > app->requests.at;) {
        const struct shape *shape = &app->shapes.at[(--request)->shape];
        tallies->reads += request_is_read(&shape->request);
        if (shape->role != ROLE_READ)
            continue;
        if (is_doubtful(app, tallies, request))
            count_doubtful(app, tallies, request);
        else
            count_sure(app, tallies, request);
    }
}

/* Keys may have been loaded with a longer TTL than the capture shows. INFO then lacks the misses.
 */
static void blame_late_reads(const struct application *app, struct tallies *tallies,
                             double *unexplained)
{
    for (uint32_t i = 0; i < app->groups.count; i++) {
        struct doubt *doubt = &tallies->groups[i];
        if (!doubt->late_until_ns)
            continue;
        const double steady_misses = (doubt->late_reads + doubt->late_unfilled_misses) *
                                     (double)application_length_ns(app) /
                                     (double)(doubt->late_until_ns - doubt->late_from_ns);
        const double misses = fmin(
            doubt->reads, fmax(doubt->reads_of_late_keys, steady_misses - doubt->unfilled_misses));
        if (doubt->late_reads > *unexplained + NOISE_SHARE * tallies->reads)
            continue;
        /* Under a sliding TTL, a missing key that is often asked for is never late. */
        doubt->is_settled = app->groups.at[i].habit.usage != USAGE_SLIDING ||
                            doubt->late_reads <= NOISE_SHARE * doubt->reads;
        doubt->trusts_lateness = true;
        doubt->reads -= doubt->reads_of_late_keys;
        *unexplained -= doubt->is_settled ? misses : doubt->reads_of_late_keys;
        if (doubt->is_settled && doubt->reads > 0)
            doubt->share = (misses - doubt->reads_of_late_keys) / doubt->reads;
    }
}

static bool is_open_in(const struct application *app, const struct tallies *tallies, uint32_t group,
                       enum tier tier)
{
    return tier_of(&app->groups.at[group]) == tier && !tallies->groups[group].is_settled;
}

/* A prefix that is never written is most likely all there, or all missing. */
static void blame_whole_groups(const struct application *app, struct tallies *tallies,
                               double *unexplained)
{
    for (;;) {
        struct doubt *best = NULL;
        for (uint32_t i = 0; i < app->groups.count; i++) {
            struct doubt *doubt = &tallies->groups[i];
            if (is_open_in(app, tallies, i, NEVER_WRITTEN) && doubt->reads > 0 &&
                doubt->reads <= *unexplained + NOISE_SHARE * tallies->reads &&
                (!best || doubt->reads > best->reads))
                best = doubt;
        }
        if (!best)
            return;
        best->share = 1;
        best->is_settled = true;
        *unexplained -= best->reads;
    }
}

static void share_out(const struct application *app, const struct evidence *evidence,
                      struct tallies *tallies)
{
    /* Without a second reading, the server's whole life has to stand for the capture. */
    const struct reading *real = evidence->during.is_given ? &evidence->during : &evidence->start;
    const bool is_empty = evidence->start.is_given && evidence->start.keys == 0;
    if (is_empty || !real->is_given || !(real->hits + real->misses > 0)) {
        for (uint32_t i = 0; i < app->groups.count; i++)
            tallies->groups[i].share = is_empty || tier_of(&app->groups.at[i]) != FILLED;
        return;
    }
    double unexplained =
        tallies->reads * real->misses / (real->hits + real->misses) - tallies->sure_misses;
    /* Eviction takes the keys that are written regardless as it takes the others, but unseen. */
    unexplained -= tallies->rereads[WRITTEN] * tallies->refills / fmax(1, tallies->rereads[FILLED]);
    if (!(evidence->during.refused > 0))
        blame_late_reads(app, tallies, &unexplained);
    blame_whole_groups(app, tallies, &unexplained);
    const enum tier last = evidence->during.is_given ? FILLED : WRITTEN;
    for (enum tier tier = 0; tier <= last && unexplained > NOISE_SHARE * tallies->reads; tier++) {
        double doubtful = 0;
        for (uint32_t i = 0; i < app->groups.count; i++)
            doubtful += is_open_in(app, tallies, i, tier) ? tallies->groups[i].reads : 0;
        for (uint32_t i = 0; doubtful > 0 && i < app->groups.count; i++)
            if (is_open_in(app, tallies, i, tier))
                tallies->groups[i].share = fmin(1, unexplained / doubtful);
        unexplained -= doubtful;
    }
}

static void apply_shares(struct application *app, const struct evidence *evidence,
                         struct tallies *tallies)
{
    for (uint32_t i = 0; i < app->groups.count; i++) {
        struct habit *habit = &app->groups.at[i].habit;
        struct doubt *doubt = &tallies->groups[i];
        if (habit->basis == BASIS_GIVEN && habit->usage >= USAGE_READ_ONLY)
            *doubt = (struct doubt){.share = habit->usage == USAGE_NEVER_STORED};
        else if (habit->usage == USAGE_NEVER_STORED && doubt->reads != 0 && doubt->share < 1)
            habit->usage = USAGE_READ_ONLY;
        else if (habit->usage == USAGE_NEVER_STORED && doubt->reads != 0 &&
                 !evidence->start.is_given)
            habit->basis = BASIS_ASSUMED;
    }
    const bool is_empty = evidence->start.is_given && evidence->start.keys == 0;
    for (uint32_t i = 1; i < app->named_keys; i++) {
        struct known_key *key = &app->keys.at[i];
        const struct group *group = &app->groups.at[key->group];
        const struct doubt *doubt = &tallies->groups[key->group];
        const bool is_filled = group_gets_fills(group), is_written = tallies->keys[i].is_written;
        const bool is_missing =
            (doubt->trusts_lateness && tallies->keys[i].is_late) ||
            ((double)mix64(key->key) * 0x1p-64 < doubt->share && !(is_filled && is_written));
        /* Fills that the capture does not show leave no clue by their absence. */
        const bool is_blind = is_filled && !app->has_snapshot &&
                              (group->habit.fills == 0 || group->habit.basis == BASIS_ASSUMED);
        if (is_missing || is_blind || is_empty || key->flags & KEY_AT_START)
            app->clues[i].is_open = false;
        if ((is_missing || app->has_fresh_snapshot) && !is_blind && !is_written &&
            !(key->flags & KEY_AT_START) && !(evidence->during.refused > 0) &&
            !(is_filled && group->habit.basis != BASIS_SEEN))
            key->flags |= KEY_NEVER_STORED;
    }
}

static void count_shown_misses(struct application *app)
{
    for (uint32_t i = 0, filled = 0; i < app->groups.count; i++)
        if (group_gets_fills(&app->groups.at[i]))
            app->groups.at[i].cohort = (uint8_t)(1 + filled++ % (MAX_CLASSES - 1));
    for (uint32_t at = 0; at < app->requests.count; at++) {
        struct captured *request = &app->requests.at[at];
        const struct known_key *key = &app->keys.at[request->key];
        const uint8_t cohort = app->groups.at[key->group].cohort;
        if (app->shapes.at[request->shape].role != ROLE_READ || !cohort)
            continue;
        request->marks |= key->flags & KEY_NEVER_STORED ? GETS_NO_FILL : 0;
        const bool has_missed = is_sure_miss(request) || request->marks & GETS_NO_FILL;
        app->shown.reads[cohort]++;
        app->shown.misses[cohort] += has_missed;
        app->shown.all_misses += has_missed;
    }
}

void doubts_settle(struct application *app, const struct evidence *evidence)
{
    struct allocator *allocator = &app->allocator;
    struct tallies tallies = {.groups =
                                  allocate(allocator, app->groups.count, sizeof *tallies.groups),
                              .keys = allocate(allocator, app->named_keys, sizeof *tallies.keys)};
    app->clues = allocate(allocator, app->named_keys, sizeof *app->clues);
    take_tallies(app, &tallies);
    share_out(app, evidence, &tallies);
    apply_shares(app, evidence, &tallies);
    count_shown_misses(app);
    const struct reading *start = &evidence->start;
    app->shown.evicts = evidence->during.is_given
                            ? evidence->during.evicted > 0
                            : start->is_given && start->evicted > 0 && start->maxmemory_bytes > 0 &&
                                  start->used_bytes > 0.9 * start->maxmemory_bytes;
    release(allocator, tallies.groups);
    release(allocator, tallies.keys);
}

const struct shown_misses *application_shown_misses(const struct application *app)
{
    return &app->shown;
}
