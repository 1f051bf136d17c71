#include "sim/sizing/trials.h"

#include "core/base/array.h"
#include "sim/results/fields.h"

#include <stdlib.h>
#include <string.h>

static bool settings_equal(const struct settings *a, const struct settings *b)
{
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (!option_equal(&setting_rows[i], a, b))
            return false;
    return true;
}

static bool changes_equal(const struct change *a, const struct change *b)
{
    return a->name && b && b->name ? strcmp(a->name, b->name) == 0 && a->factor == b->factor
                                   : !a->name && !(b && b->name);
}

const struct trial *trials_find(const struct trials *trials, const struct settings *settings,
                                const struct change *change, size_t repeat)
{
    for (size_t i = trials->count; i-- > 0;)
        if (trials->items[i].repeat == repeat && changes_equal(&trials->items[i].change, change) &&
            settings_equal(&trials->items[i].settings, settings))
            return &trials->items[i];
    return NULL;
}

static bool add(struct trials *trials, const struct trial *trial, struct error *err)
{
    if (!ARRAY_RESERVE(trials->items, trials->capacity, trials->count + 1))
        return fail(err, "out of memory");
    trials->items[trials->count++] = *trial;
    return true;
}

bool trials_ask(struct trials *trials, const struct settings *settings, const struct change *change,
                size_t seeds, bool keep, struct error *err)
{
    for (size_t repeat = 0; repeat < seeds; repeat++) {
        const struct trial *known = trials_find(trials, settings, change, repeat);
        if ((!known || (keep && !known->is_kept)) &&
            !add(trials,
                 &(struct trial){*settings, change ? *change : (struct change){0}, repeat,
                                 .is_kept = keep},
                 err))
            return false;
    }
    return true;
}

static void add_change(struct change changes[MAX_CHANGES], struct change change)
{
    size_t at = 0;
    while (at + 1 < MAX_CHANGES && changes[at].name && strcmp(changes[at].name, change.name) != 0)
        at++;
    changes[at] = change;
}

static bool trial_job(void *context, size_t index, struct config *config)
{
    const struct trials *trials = context;
    const struct trial *trial = &trials->items[trials->done + index];
    *config = trials->base;
    config->settings = trial->settings;
    config->may_widen_sample = config->events_follow_warmup = trials->horizon.capture_ns > 0;
    /* They cost time and memory, and change no other figure. */
    if (!trial->is_kept && !(trials->goals && goals_concern_miss_causes(trials->goals)))
        config->settings.miss_causes = false;
    if (config->settings.rss == OPTION_AUTO && trials->goals)
        config->settings.rss = trial->is_kept || goals_concern_rss(trials->goals);
    if (trial->change.name)
        add_change(config->input.changes, trial->change);
    if (trials->horizon.capture_ns && trial->repeat % 3)
        config->input.fit_ns = trials->horizon.capture_ns / 4 * (int64_t)(1 + trial->repeat % 3);
    *config = config_repeat(config, (int64_t)trial->repeat);
    return true;
}

static bool read_values(struct trials *trials, size_t slot, struct error *err)
{
    struct trial *trial = &trials->items[slot];
    cJSON *run = results_get(trials->archive, slot, trial->is_kept, err);
    if (!run)
        return false;
    for (size_t i = 0; i < METRIC_COUNT; i++)
        trial->values[i] = field_metric(field_of(run, "summary"), (enum metric_id)i);
    for (size_t i = 0; trials->goals && i < trials->goals->count; i++)
        trial->goal_values[i] = goal_value(&trials->goals->items[i], run);
    const cJSON *config = field_of(run, "config");
    trial->limit_bytes = llround(field_number(config, "maxmemory"));
    trial->fixed_bytes =
        llround(field_number(config, "base-memory") + field_number(config, "client-memory"));
    trial->drift = drift_of(run);
    cJSON_Delete(run);
    return true;
}

bool trials_run(struct trials *trials, struct error *err)
{
    bool wants_series = false;
    for (size_t i = trials->done; i < trials->count; i++)
        wants_series |= trials->items[i].is_kept;
    const struct run_list list = {trials->count - trials->done,
                                  wants_series,
                                  trial_job,
                                  trials,
                                  trials->archive,
                                  trials->done};
    if (!journal_run(trials->journal, trials->runner, &list, err))
        return false;
    for (; trials->done < trials->count; trials->done++)
        if (!read_values(trials, trials->done, err))
            return false;
    return true;
}

bool trials_hold_out(struct trials *trials, double *error, struct error *err)
{
    struct settings settings = trials->base.settings;
    *error = 0;
    if (!trials->horizon.capture_ns)
        return true;
    settings.duration_ns = trials->horizon.capture_ns;
    settings.warmup_ns = settings.duration_ns / 2;
    settings.sample_rate = 1;
    if (!trials_ask(trials, &settings, NULL, 2, false, err) || !trials_run(trials, err))
        return false;
    const double *seen = trials->items[trials->count - 2].values;
    const double *foretold = trials->items[trials->count - 1].values;
    const double ratio = seen[METRIC_hit_ratio];
    const double reads = seen[METRIC_keyspace_hits] + seen[METRIC_keyspace_misses];
    /* With few reads, the two can agree by chance. */
    *error =
        fmax(0, hypot(foretold[METRIC_hit_ratio] - ratio, 2 * sqrt(ratio * (1 - ratio) / reads)));
    return true;
}

cJSON *trials_get_run(const struct trials *trials, const struct trial *trial, struct error *err)
{
    return results_get(trials->archive, (size_t)(trial - trials->items), false, err);
}

bool trials_copy_run(const struct trials *trials, const struct trial *trial,
                     struct results *results, struct error *err)
{
    return results_copy_run(results, results_slots(results), trials->archive,
                            (size_t)(trial - trials->items), err);
}

void trials_clear(struct trials *trials)
{
    free(trials->items);
    if (trials->archive)
        results_destroy(trials->archive);
}
