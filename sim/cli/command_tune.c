#include "sim/cli/output.h"
#include "sim/cli/study.h"
#include "sim/results/fields.h"
#include "sim/sizing/verdict.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_SEEDS = 4, MOST_SEEDS = 100 };

static const char *tunable_name_at(const void *unused, size_t index)
{
    (void)unused;
    return search_setting_at(index) ? search_setting_at(index)->name : NULL;
}

static bool read_goals(const struct arguments *arguments, struct goals *goals, struct error *err)
{
    const char *text;
    for (size_t i = 0; (text = argument_at(arguments, "goal", i)); i++)
        if (!goals_add(goals, text, err))
            return false;
    if (!goals->count)
        return fail_usage(err, "say what to reach, such as --goal 'hit_ratio>=0.9'");
    goals_imply_no_refusals(goals);
    return true;
}

static bool read_policies(const struct study *study, struct axis *policies, struct error *err)
{
    const char *list = argument(study->arguments, "policies");
    const struct server *server = server_at((size_t)study->setup.config.settings.server);
    if (list && !axis_parse(policies, list, err))
        return false;
    for (size_t i = 0; i < policies->count; i++)
        if (!policy_in_server(policy_at((size_t)policies->values[i]), server))
            return fail_usage(err,
                              "%s has no %s, so it cannot be recommended; mrc takes any policy",
                              server->name, policy_at((size_t)policies->values[i])->name);
    return true;
}

static bool read_kept(const struct study *study, bool is_kept[SETTING_COUNT], struct error *err)
{
    const char *list;
    for (size_t i = 0; (list = argument_at(study->arguments, "keep", i)); i++) {
        struct phrase names = phrase_of("%s", list);
        size_t index;
        for (char *name = names.text, *rest; (name = strtok_r(name, ", ", &rest)); name = NULL) {
            if (!name_find("setting to keep", name, tunable_name_at, NULL, &index, err))
                return false;
            is_kept[search_setting_at(index) - setting_rows] = true;
        }
    }
    const struct event_list *events = &study->setup.events;
    for (size_t i = 0; i < events->count; i++) {
        const struct option_row *row = events->events[i].setting;
        if (row)
            is_kept[row - setting_rows] = true;
    }
    return true;
}

/* How many runs are left is not known. */
static void show_time_taken(void *progress, double share)
{
    (void)share;
    progress_show(progress, -1);
}

static bool prepare(struct study *study, struct search *search, struct error *err)
{
    if (!read_goals(study->arguments, &search->goals, err) ||
        !study_owns_limit_and_policy(study, err) || !read_policies(study, &search->policies, err) ||
        !read_kept(study, search->is_kept, err) ||
        !argument_count(study->arguments, "repeats", 1, MOST_SEEDS, &search->seeds, err))
        return false;
    study->runner_options.keeps_inputs = true;
    study->runner_options.show_progress = show_time_taken;
    if (!study_start(study, err))
        return false;
    search->trials =
        (struct trials){study->runner, study->setup.config, results_create("tune", err),
                        output_wants_series(study->arguments),
                        .always_needs_miss_causes = goals_concern_miss_causes(&search->goals)};
    return search->trials.archive != NULL;
}

static enum outcome tune(const struct arguments *arguments, struct error *err)
{
    struct study study;
    struct search search = {.policies.row = &setting_rows[SETTING_policy], .seeds = USUAL_SEEDS};
    const bool done = study_open(&study, arguments, err) && prepare(&study, &search, err) &&
                      search_run(&search, err) &&
                      verdict_write(&search, study.results, study.setup.notes, err) &&
                      study_publish(&study, err);
    const bool missed = done && !verdict_is_met(&search);
    if (missed && !output_wants_table(arguments))
        terminal_say("%s", field_text(results_head(study.results), "finding"));
    free(search.policies.values);
    trials_clear(&search.trials);
    study_close(&study);
    return missed ? MISSED : outcome_of(done);
}

// clang-format off
static const struct flag flags[] = {
    {"goal", "BOUND", "a metric, one of >= <= > <, and a value, in quotes: 'hit_ratio>=0.9'", .repeats = true},
    {"policies", "LIST", "the policies to choose among; by default the server's", .choice_at = policy_name_at},
    {"keep", "LIST", "settings to leave as they are", .choice_at = tunable_name_at, .repeats = true},
    {0},
};
// clang-format on

const struct command tune_command = {
    .name = "tune",
    .summary = "find the least memory, and the settings, that meet your goals",
    .usage = "--goal BOUND [--goal ...] [OPTION...]",
    .description =
        "Searches maxmemory, the server's policies and their settings, and prints lines for "
        "redis.conf. The settings that you give are the current configuration, to compare with. "
        "The answer must hold under 4 seeds (--repeats), and refuses no write unless a goal allows "
        "it. Exits with 3 if nothing meets the goals.",
    .examples = "evictsim tune --goal 'hit_ratio>=0.7'\n"
                "evictsim tune --trace monitor.log --config redis.conf --goal 'hit_ratio>=90%'\n"
                "evictsim tune --goal 'hit_ratio>=0.6' --goal 'mean_stale_bytes<=50kb'",
    .flags = flags,
    .takes = TAKES_ALL & ~TAKES_METRIC,
    .run = tune,
};
