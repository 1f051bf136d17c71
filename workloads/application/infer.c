/* Tells how each prefix is used, and which writes were fills.
 *
 * MONITOR shows no replies, and a pool may send a read and its fill on different connections, so
 * only time ties the two. A write that has nothing to do with reads is as likely to come just
 * before one as just after. A fill always comes after. So the delays at which writes follow reads
 * far more often than they lead them are those of the back end, and writes within them are fills.
 * They are not if they also follow reads of keys that cannot have been missing. */
#include "workloads/application/doubts.h"
#include "workloads/application/sequels.h"
#include "workloads/application/writes.h"

#include "core/command/table.h"

#include <stdlib.h>

/* Delays are counted by their binary digits, up to LONGEST_DELAY_NS. */
enum { DELAY_BINS = 35, LEAST_SAMPLE = 5 };

#define USUAL_WINDOW_NS NS_PER_S
#define NEARLY_ALWAYS 0.8

const char *const usage_names[] = {"cache-aside", "sliding",   "counter",      "queue",
                                   "written",     "read-only", "never-stored", NULL};

bool usage_parse(const char *text, enum usage *usage, struct error *err)
{
    struct key_name prefix;
    const char *word;
    size_t index;
    if (!prefix_phrase_parse("--usage", text, &prefix, &word, err) ||
        !name_find("usage", word, name_in_array, usage_names, &index, err))
        return false;
    *usage = (enum usage)index;
    return true;
}

struct counts {
    double after_read[DELAY_BINS], before_read[DELAY_BINS];
    /* Of the writes that came after a known miss, and how many would have by chance. */
    double after_miss, stragglers, after_miss_by_chance, after_miss_before_read[DELAY_BINS];
    int64_t window_ns; /* 0 if writes do not follow reads */
    double reads_present, reads_absent, reads_sliding, refreshes, pops;
    double paired, paired_present;
    double adds_unsure, adds_unsure_with_ttl, adds_with_ttl;
    double refills, refills_with_other_ttl; /* of keys that have had a fill */
    double fills_with_other_ttl;            /* than the prefix's fill before */
};

struct key_reads {
    uint32_t all, absent;
};

struct inference {
    struct application *app;
    const struct evidence *evidence;
    struct writes writes;
    struct counts *counts;
    struct key_reads *key_reads;
    double most_evictions; /* during the capture; INFINITY if that is not known */
    bool shows_fills;
};

static uint16_t group_at(const struct application *app, uint32_t at)
{
    return app->keys.at[app->requests.at[at].key].group;
}

static const struct request *request_at(const struct application *app, uint32_t at)
{
    return &app->shapes.at[app->requests.at[at].shape].request;
}

static void count_delay(double bins[DELAY_BINS], int64_t delay_ns)
{
    if (delay_ns < LONGEST_DELAY_NS)
        bins[64 - __builtin_clzll((uint64_t)delay_ns | 1)]++;
}

/* As HSET of the one field that HGET lacked, which tells nothing of the key. */
static bool adds_member_asked_for(const struct request *read, const struct request *write)
{
    if (!request_has_argv(read) || !request_has_argv(write) || read->argv->count < 3 ||
        write->argv->count > 4)
        return false;
    for (uint32_t at = 2; at < write->argv->count; at++)
        if (args_equal(&read->argv->args[2], &write->argv->args[at]))
            return read->kind != VALUE_LIST && !arg_is(read->argv->args, "ZRANGE");
    return false;
}

static bool could_be_fill(const struct application *app, const struct write *write)
{
    if (!write->has_value || !write->read)
        return false;
    const struct request *first = request_at(app, write->value_at);
    return app->shapes.at[app->requests.at[write->value_at].shape].outline_op != OP_INCR &&
           !adds_member_asked_for(request_at(app, write->read - 1), first);
}

static uint32_t marks_of_read(const struct application *app, const struct write *write)
{
    return app->requests.at[write->read - 1].marks;
}

static void count_requests(struct inference *inference)
{
    struct application *app = inference->app;
    for (uint32_t at = 0; at < app->requests.count; at++) {
        fetch_coming(app, at);
        const struct captured *request = &app->requests.at[at];
        const struct shape *shape = &app->shapes.at[request->shape];
        struct counts *counts = &inference->counts[group_at(app, at)];
        const bool is_read = shape->role == ROLE_READ && !(request->marks & IS_SEQUEL);
        app->groups.at[group_at(app, at)].habit.reads += request_is_read(&shape->request);
        counts->reads_present += is_read && request->marks & MET_PRESENT;
        counts->reads_absent += is_read && request->marks & MET_ABSENT;
        inference->key_reads[request->key].all += is_read;
        inference->key_reads[request->key].absent += is_read && request->marks & MET_ABSENT;
        counts->reads_sliding += is_read && shape->outline_op == OP_GETEX;
        counts->refreshes += (request->marks & IS_REFRESH) != 0;
        counts->pops += shape->role == ROLE_CHANGE &&
                        (shape->request.kind == VALUE_LIST || shape->request.kind == VALUE_STREAM);
    }
    for (uint32_t i = 1; i < app->named_keys; i++)
        app->groups.at[app->keys.at[i].group].habit.keys++;
}

static void count_write(struct inference *inference, const struct write *write)
{
    struct application *app = inference->app;
    const struct captured *first = &app->requests.at[write->value_at];
    struct counts *counts = &inference->counts[group_at(app, write->first)];
    app->groups.at[group_at(app, write->first)].habit.writes++;
    const bool is_candidate = could_be_fill(app, write);
    const bool is_after_miss = is_candidate && marks_of_read(app, write) & MET_ABSENT;
    if (is_candidate) {
        const struct key_reads reads = inference->key_reads[first->key];
        count_delay(counts->after_read, write->since_read_ns);
        counts->after_miss += is_after_miss && !write->is_straggler;
        counts->stragglers += write->is_straggler;
        counts->after_miss_by_chance += (double)reads.absent / reads.all;
    }
    count_delay(is_after_miss ? counts->after_miss_before_read : counts->before_read,
                write->until_read_ns);
    if (app->shapes.at[first->shape].role != ROLE_ADD)
        return;
    const bool has_expire = write->has_ttl && write->last != write->value_at;
    counts->adds_with_ttl += has_expire;
    counts->adds_unsure += !(first->marks & MET_ABSENT);
    counts->adds_unsure_with_ttl += has_expire && !(first->marks & MET_ABSENT);
}

/* The bin up to which writes after reads most outnumber `weight` times those before. */
static size_t best_bin(const struct counts *counts, double weight, double *after, double *excess)
{
    double sum = 0, sum_after = 0;
    size_t best = 0;
    *after = *excess = 0;
    for (size_t bin = 0; bin < DELAY_BINS; bin++) {
        sum += counts->after_read[bin] - weight * counts->before_read[bin];
        sum_after += counts->after_read[bin];
        if (sum > *excess) {
            best = bin;
            *excess = sum;
            *after = sum_after;
        }
    }
    return best;
}

static int64_t find_window_ns(struct counts *counts, double writes)
{
    /* A hot key is read again at once after a fill too. That does not count against the fill, if
     * writes come upon missing keys far more often than reads do. */
    if (counts->after_miss <= 2 * counts->after_miss_by_chance &&
        counts->after_miss + counts->stragglers <=
            2 * STAMPEDE_WAITS * counts->after_miss_by_chance)
        for (size_t bin = 0; bin < DELAY_BINS; bin++)
            counts->before_read[bin] += counts->after_miss_before_read[bin];
    double after, excess;
    best_bin(counts, 1, &after, &excess);
    /* By chance alone, the excess would be about the root of the number. */
    if (after == 0 || (excess < after / 2 && excess < 4 * sqrt(2 * after)) ||
        (excess < writes / 4 && excess < 4 * sqrt(after)))
        return 0;
    /* Only the writes that are no fills come after a read by chance. */
    return INT64_C(2) << best_bin(counts, fmin(1, 2 * (1 - excess / writes)), &after, &excess);
}

static bool is_paired(const struct inference *inference, const struct write *write)
{
    return write->since_read_ns <
               inference->counts[group_at(inference->app, write->first)].window_ns &&
           could_be_fill(inference->app, write);
}

static enum usage usage_shown(const struct inference *inference, const struct group *group,
                              const struct counts *counts)
{
    const struct habit *habit = &group->habit;
    const bool follows_hits =
        (counts->reads_present >= LEAST_SAMPLE &&
         counts->paired_present > NEARLY_ALWAYS * counts->reads_present) ||
        counts->paired_present > 2 * inference->most_evictions + counts->paired / 2;
    if (counts->paired != 0 && !follows_hits)
        return counts->refreshes + counts->reads_sliding > (habit->reads - counts->paired) / 2
                   ? USAGE_SLIDING
                   : USAGE_CACHE_ASIDE;
    if (counts->adds_with_ttl != 0 &&
        counts->adds_unsure_with_ttl < NEARLY_ALWAYS * counts->adds_unsure)
        return USAGE_COUNTER;
    if (counts->pops != 0)
        return USAGE_QUEUE;
    return habit->writes != 0 || habit->reads == 0 ? USAGE_WRITTEN
           : group->saved_keys                     ? USAGE_READ_ONLY
                                                   : USAGE_NEVER_STORED;
}

static void choose_usage(struct inference *inference, struct group *group, struct counts *counts)
{
    const struct evidence *evidence = inference->evidence;
    struct habit *habit = &group->habit;
    habit->usage = usage_shown(inference, group, counts);
    /* Keys that expire are stored again somehow, and no miss has shown otherwise. A full server's
     * refusals hide the fills, since MONITOR leaves out what is refused. */
    const bool is_unproven =
        habit->usage == USAGE_READ_ONLY &&
        ((group->saved_ttl_ms && counts->reads_absent == 0) || evidence->during.refused > 0);
    if (is_unproven || (evidence->wants_fills && !inference->shows_fills && habit->reads != 0 &&
                        !evidence->start.is_given && !inference->app->has_snapshot)) {
        habit->usage = counts->refreshes > habit->reads / 2 ? USAGE_SLIDING : USAGE_CACHE_ASIDE;
        habit->basis = BASIS_ASSUMED;
    }
    size_t longest = 0;
    struct error unused;
    for (const char *const *text = evidence->usages; text && *text; text++) {
        const struct key_name prefix = prefix_of_phrase(*text);
        if (prefix.length < longest || !name_starts_with(group_prefix(group), prefix))
            continue;
        longest = prefix.length;
        usage_parse(*text, &habit->usage, &unused);
        habit->basis = BASIS_GIVEN;
    }
    if (!group_gets_fills(group))
        counts->window_ns = 0;
    else if (!counts->window_ns)
        counts->window_ns = USUAL_WINDOW_NS;
    const double share = counts->refreshes / fmax(1, habit->reads - counts->paired);
    if (habit->usage == USAGE_SLIDING)
        group->refresh_share = share > NEARLY_ALWAYS ? 1 : share;
}

static uint32_t keep_write(struct inference *inference, const struct write *write, bool is_moved)
{
    struct application *app = inference->app;
    const uint32_t fill = fill_begin(app);
    for (uint32_t at = write->first;; at = inference->writes.next[at]) {
        fill_add_step(app, app->requests.at[at].shape);
        app->requests.at[at].marks |= is_moved ? IS_MOVED : 0;
        if (at == write->last)
            return fill;
    }
}

static void take_fill(struct inference *inference, const struct write *write)
{
    struct application *app = inference->app;
    struct captured *read = &app->requests.at[write->read - 1];
    struct known_key *key = &app->keys.at[read->key];
    struct group *group = &app->groups.at[key->group];
    struct counts *counts = &inference->counts[key->group];
    read->fill = keep_write(inference, write, true);
    const int64_t ttl_ms = app->fills.at[read->fill].ttl_ms;
    counts->refills += key->fill != 0;
    counts->refills_with_other_ttl += key->fill && app->fills.at[key->fill].ttl_ms != ttl_ms;
    counts->fills_with_other_ttl +=
        group->fills.count &&
        app->fills.at[group->fills.at[group->fills.count - 1]].ttl_ms != ttl_ms;
    key->fill = read->fill;
    app->fills.at[read->fill].delay_ns = write->since_read_ns;
    *LIST_ADD(&app->allocator, group->fills) = read->fill;
    if (write->delay_ns >= 0)
        *LIST_ADD(&app->allocator, group->delays_ns) = write->delay_ns;
    group->habit.fills++;
}

static void move_expiry(struct application *app, uint32_t at)
{
    struct captured *request = &app->requests.at[at];
    request->marks |= IS_MOVED;
    app->groups.at[group_at(app, at)].expiry = app->keys.at[request->key].expiry = request->shape;
}

static void take_other_write(struct inference *inference, const struct write *write)
{
    struct application *app = inference->app;
    struct captured *first = &app->requests.at[write->value_at];
    struct known_key *key = &app->keys.at[first->key];
    struct group *group = &app->groups.at[key->group];
    const bool is_set = app->shapes.at[first->shape].outline_op == OP_SET;
    if (is_set) {
        const struct request outline = request_outline(request_at(app, write->value_at));
        key->flags |= KEY_SIZED;
        key->kind = outline.kind;
        key->value_bytes = outline.value_bytes;
        key->value = 0;
    }
    const bool is_counter = group->habit.usage == USAGE_COUNTER;
    if (group->habit.fills == 0 && (!is_counter || write->has_ttl))
        *LIST_ADD(&app->allocator, group->fills) = keep_write(inference, write, false);
    if (group->habit.fills == 0 && group_gets_fills(group) && is_set)
        key->fill = app->fills.count - 1;
    if (is_counter && write->has_ttl && write->last != write->value_at) {
        move_expiry(app, write->last);
        first->fill = app->fills.count - 1;
        group->counter_kind = request_at(app, write->value_at)->kind;
    }
}

static void separate_fills(struct inference *inference)
{
    struct application *app = inference->app;
    const struct write *writes = inference->writes.list.at;
    for (uint32_t i = 1; i < inference->writes.list.count; i++)
        if (is_paired(inference, &writes[i]) &&
            (inference->most_evictions > 0 || !(marks_of_read(app, &writes[i]) & MET_PRESENT)))
            take_fill(inference, &writes[i]);
    for (uint32_t i = 1; i < inference->writes.list.count; i++)
        if (writes[i].has_value && !(app->requests.at[writes[i].first].marks & IS_MOVED))
            take_other_write(inference, &writes[i]);
    const int64_t end_ns = application_length_ns(app);
    for (uint32_t at = 0; at < app->requests.count; at++) {
        struct captured *request = &app->requests.at[at];
        const uint16_t group = group_at(app, at);
        if (request->marks & IS_REFRESH && app->groups.at[group].refresh_share > 0)
            move_expiry(app, at);
        /* The application let this miss pass, unless its fill is yet to come or was refused. */
        if ((request->marks & (MET_ABSENT | IS_SEQUEL)) == MET_ABSENT && !request->fill &&
            app->groups.at[group].habit.basis == BASIS_SEEN &&
            request->time_ns + inference->counts[group].window_ns < end_ns &&
            !(inference->evidence->during.refused > 0))
            request->marks |= GETS_NO_FILL;
    }
}

static int by_length(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

static void complete_group(struct application *app, struct group *group,
                           const struct counts *counts)
{
    /* A few TTLs are those of kinds of keys, and many are jitter. */
    group->jitters = counts->refills >= LEAST_SAMPLE
                         ? counts->refills_with_other_ttl > counts->refills / 2
                         : counts->fills_with_other_ttl > NEARLY_ALWAYS * group->habit.fills;
    if (!group->fills.count) {
        struct request set = {.op = OP_SET, .value_bytes = app->default_value_bytes};
        if (group->saved_ttl_ms)
            request_set_ttl(&set, group->saved_ttl_ms, 0);
        const uint32_t shape = shape_for(app, set, false), fill = fill_begin(app);
        fill_add_step(app, shape);
        *LIST_ADD(&app->allocator, group->fills) = fill;
    }
    double bytes = 0, ttl_s = 0, with_ttl = 0;
    for (uint32_t i = 0; i < group->fills.count; i++) {
        const struct fill *fill = &app->fills.at[group->fills.at[i]];
        for (uint32_t step = 0; step < fill->step_count; step++)
            bytes += app->shapes.at[fill_shape(app, fill, step)].request.value_bytes;
        ttl_s += (double)fill->ttl_ms / 1e3;
        with_ttl += fill->ttl_ms > 0;
    }
    struct habit *habit = &group->habit;
    habit->value_bytes = habit->writes != 0 ? bytes / group->fills.count : NAN;
    habit->ttl_s = with_ttl != 0 ? ttl_s / with_ttl : NAN;
    habit->delay_s = NAN;
    if (group->delays_ns.count) {
        qsort(group->delays_ns.at, group->delays_ns.count, sizeof(int64_t), by_length);
        const int64_t median_ns = group->delays_ns.at[group->delays_ns.count / 2];
        habit->delay_s = (double)median_ns / 1e9;
    }
}

static double most_evictions(const struct evidence *evidence)
{
    if (evidence->during.is_given && evidence->during.evicted >= 0)
        return evidence->during.evicted;
    return evidence->start.is_given && evidence->start.maxmemory_bytes == 0 ? 0 : INFINITY;
}

static void list_habits(struct application *app)
{
    struct habit *habits = allocate(&app->allocator, app->groups.count, sizeof *habits);
    for (uint32_t i = 0; i < app->groups.count; i++)
        if (app->groups.at[i].habit.keys != 0)
            habits[app->info.habit_count++] = app->groups.at[i].habit;
    app->info.habits = habits;
}

static void infer(struct application *app, const struct evidence *evidence)
{
    struct inference inference = {
        app,
        evidence,
        writes_gather(app),
        allocate(&app->allocator, app->groups.count, sizeof *inference.counts),
        allocate(&app->allocator, app->named_keys, sizeof *inference.key_reads),
        most_evictions(evidence),
        false};
    const struct write *writes = inference.writes.list.at;
    count_requests(&inference);
    for (uint32_t i = 1; i < inference.writes.list.count; i++)
        if (writes[i].has_value)
            count_write(&inference, &writes[i]);
    for (uint32_t i = 0; i < app->groups.count; i++)
        inference.counts[i].window_ns =
            find_window_ns(&inference.counts[i], app->groups.at[i].habit.writes);
    for (uint32_t i = 1; i < inference.writes.list.count; i++)
        if (is_paired(&inference, &writes[i])) {
            struct counts *counts = &inference.counts[group_at(app, writes[i].first)];
            counts->paired++;
            counts->paired_present += (marks_of_read(app, &writes[i]) & MET_PRESENT) != 0;
        }
    for (uint32_t i = 0; i < app->groups.count; i++)
        inference.shows_fills |=
            usage_shown(&inference, &app->groups.at[i], &inference.counts[i]) <= USAGE_SLIDING;
    for (uint32_t i = 0; i < app->groups.count; i++)
        choose_usage(&inference, &app->groups.at[i], &inference.counts[i]);
    separate_fills(&inference);
    sequels_settle(app);
    for (uint32_t i = 0; i < app->groups.count; i++)
        complete_group(app, &app->groups.at[i], &inference.counts[i]);
    doubts_settle(app, evidence);
    list_habits(app);
    release(&app->allocator, inference.counts);
    release(&app->allocator, inference.key_reads);
    release(&app->allocator, inference.writes.list.at);
    release(&app->allocator, inference.writes.next);
}

bool application_infer(struct application *app, const struct evidence *evidence, struct error *err)
{
    if (RAN_OUT_OF_MEMORY(app))
        return fail_for_memory(err);
    app->sure_keys = app->keys.count;
    for (uint32_t i = 0; evidence->is_as_is && i < app->groups.count; i++)
        app->groups.at[i].habit.usage = USAGE_WRITTEN;
    if (!evidence->is_as_is)
        infer(app, evidence);
    key_map_destroy(&app->key_ids);
    app->key_ids = (struct key_map){0};
    return true;
}
