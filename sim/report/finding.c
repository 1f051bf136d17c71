#include "sim/report/finding.h"

#include "sim/report/scale.h"
#include "sim/results/fields.h"

#include <string.h>

enum { MOST_NAMED = 3 };

struct phrase finding_title(const struct digest *digest)
{
    struct phrase title = {{0}};
    const char *policy = field_text(digest->first.config, "maxmemory-policy");
    const char *input = field_text(field_of(digest->head, "input"), "name");
    if (digest->kind == DIGEST_RUN && *policy)
        title = phrase_of("%s", policy);
    else if (digest->kind == DIGEST_CURVES)
        title = phrase_of("Miss-ratio curves");
    else if (digest->kind == DIGEST_TUNE)
        title = phrase_of("Tuning");
    else if (digest->axis_count == 0)
        title = phrase_of("Results");
    else if (digest->axis_count == 1 && digest_find_axis(digest, "maxmemory-policy") == 0)
        title = phrase_of("Policies compared");
    else
        for (size_t i = 0; i < digest->axis_count; i++)
            phrase_add(&title, "%s%s",
                       i == 0                       ? "Sweep of "
                       : i + 1 < digest->axis_count ? ", "
                                                    : " and ",
                       digest->axes[i].name);
    if (*input)
        phrase_add(&title, " on %s", input);
    return title;
}

static bool is_shared(const struct digest *digest, const char *setting)
{
    return digest_find_axis(digest, setting) == digest->axis_count;
}

struct phrase finding_setting(const struct digest *digest)
{
    const cJSON *config = digest->first.config;
    const struct estimate *summary = digest->first.summary;
    struct phrase text = {{0}};
    if (summary[METRIC_requests].mean == digest->largest[METRIC_requests] &&
        is_shared(digest, "requests")) {
        phrase_add(&text, ", %s requests", format_count(summary[METRIC_requests].mean).text);
        if (summary[METRIC_time].mean > 0 && is_shared(digest, "rate") &&
            is_shared(digest, "duration"))
            phrase_add(&text, " over %s",
                       format_brief(UNIT_SECONDS, summary[METRIC_time].mean).text);
    }
    if (is_shared(digest, "server") && *field_text(config, "server"))
        phrase_add(&text, ", %s", field_text(config, "server"));
    if (digest->kind != DIGEST_RUN && is_shared(digest, "maxmemory-policy"))
        phrase_add(&text, ", %s", field_text(config, "maxmemory-policy"));
    for (const cJSON *value = config ? config->child : NULL; value; value = value->next)
        if (setting_is_limit(value->string) && is_shared(digest, value->string) &&
            value->valuedouble > 0)
            phrase_add(&text, ", %s %s", value->string, format_setting(value->string, value).text);
    if (field_number(config, "sample-rate") < 1 && is_shared(digest, "sample-rate"))
        phrase_add(&text, ", estimated from %.3g%% of the keys",
                   100 * field_number(config, "sample-rate"));
    if (digest->most_seeds > 1)
        phrase_add(&text, ", %zu seeds", digest->most_seeds);
    return phrase_of("%s", text.text + (text.text[0] ? strlen(", ") : 0));
}

static void add_main_cause(struct phrase *text, const struct estimate *summary)
{
    static const struct {
        enum metric_id metric;
        const char *keys;
    } causes[] = {{METRIC_misses_first_use, "keys not yet stored"},
                  {METRIC_misses_expired, "keys that had expired"},
                  {METRIC_misses_evicted, "keys that had been evicted"},
                  {METRIC_misses_deleted, "keys that had been deleted"},
                  {METRIC_misses_refused, "keys whose write was refused"}};
    size_t main = 0;
    for (size_t i = 1; i < COUNT_OF(causes); i++)
        if (summary[causes[i].metric].mean > summary[causes[main].metric].mean)
            main = i;
    const double share = summary[causes[main].metric].mean / summary[METRIC_keyspace_misses].mean;
    if (share == 1)
        phrase_add(text, "; all misses are of %s", causes[main].keys);
    else if (share > 0)
        phrase_add(text, "; %.0f%% of the misses are of %s", fmin(100 * share, 99),
                   causes[main].keys);
}

static struct phrase run_finding(const struct digest *digest)
{
    const struct estimate *summary = digest->first.summary;
    const bool reads = !isnan(summary[METRIC_hit_ratio].mean);
    const bool usual = digest->metric == METRIC_hit_ratio || digest->metric == METRIC_miss_ratio;
    struct phrase text;
    if (reads || !usual)
        text = phrase_of("%s: %s", phrase_capitalised(metrics[digest->metric].label).text,
                         format_estimate(digest->metric, summary[digest->metric]).text);
    else
        text = phrase_of("With no reads there is no hit ratio; memory peaks at %s",
                         format_value(UNIT_BYTES, summary[METRIC_used_memory_peak].mean).text);
    if (reads && usual) {
        text = phrase_of("The %s is %s", metrics[digest->metric].label,
                         format_estimate(digest->metric, summary[digest->metric]).text);
        add_main_cause(&text, summary);
    }
    if (summary[METRIC_rejected_writes].mean > 0)
        phrase_add(&text, ", and %s writes are refused",
                   format_value(UNIT_COUNT, summary[METRIC_rejected_writes].mean).text);
    return text;
}

static const char *kind_of_entries(const struct digest *digest)
{
    return digest->axis_count == 1 && !is_shared(digest, "maxmemory-policy") ? "policies"
                                                                             : "configurations";
}

static void add_leaders(struct phrase *text, const struct digest *digest)
{
    const size_t count = digest->leader_count;
    const size_t shown = digest->axis_count > 1 ? 1 : count <= MOST_NAMED ? count : MOST_NAMED - 1;
    size_t named = 0;
    for (const struct digest_entry *entry = digest->entries; named < shown; entry++)
        if (entry->leads && ++named)
            phrase_add(text, "%s%s",
                       named == 1       ? ""
                       : named == count ? " and "
                                        : ", ",
                       digest_entry_name(digest, entry).text);
    if (shown < count)
        phrase_add(text, " and %zu other%s", count - shown, count - shown > 1 ? "s" : "");
}

/* Says why an entry that ranks above the leaders is not one of them. */
static void add_exception(struct phrase *text, const struct digest *digest)
{
    const struct digest_entry *top = digest->entries;
    if (top->merit > digest->best->merit) {
        phrase_add(text, "; %s reaches %s but ", digest_entry_name(digest, top).text,
                   format_metric(digest->metric, top->value.mean).text);
        if (top->refused_writes > 0)
            phrase_add(text, "refuses %s writes",
                       format_value(UNIT_COUNT, top->refused_writes).text);
        else
            phrase_add(text, "is in no server");
    } else if (digest->best->refused_writes > 0) {
        phrase_add(text, "; all %s refuse writes", kind_of_entries(digest));
    }
}

static struct phrase ranking_finding(const struct digest *digest)
{
    const struct digest_entry *best = digest->best,
                              *last = &digest->entries[digest->entry_count - 1];
    const char *label = metrics[digest->metric].label;
    const struct short_text value = format_metric(digest->metric, best->value.mean);
    const bool low = metrics[digest->metric].goal == BETTER_LOW;
    if (digest->entries->merit == last->merit) {
        const bool roomy =
            digest->largest[METRIC_evicted_keys] + digest->largest[METRIC_rejected_writes] == 0;
        return phrase_of("All %zu %s give the same %s, %s%s", digest->entry_count,
                         kind_of_entries(digest), label, value.text,
                         roomy ? "; the cache never fills" : "");
    }
    struct phrase text = {{0}};
    add_leaders(&text, digest);
    if (digest->leader_count == 1)
        phrase_add(&text, " %s on %s, with %s", best == digest->entries ? "leads" : "is the choice",
                   label, value.text);
    else
        phrase_add(&text, " are too close to call on %s, at about %s", label, value.text);
    const struct digest_entry *rival = digest->kind == DIGEST_SWEEP ? last : digest->runner_up;
    if (rival && !rival->leads && rival->merit < best->merit && !isnan(rival->value.mean))
        phrase_add(&text, ", %s %s %s",
                   format_gap(digest->metric, best->value.mean - rival->value.mean, true).text,
                   low ? "below" : "above",
                   digest->axis_count > 1 ? "the worst" : digest_entry_name(digest, rival).text);
    add_exception(&text, digest);
    return text;
}

/* Follows the best that can be recommended at each end of the range of sizes. */
static struct phrase curves_finding(const struct digest *digest)
{
    const size_t axis = digest_size_axis(digest), last = digest->axes[axis].count - 1;
    const struct digest_entry *ends[2] = {NULL, NULL};
    for (size_t i = 0; i < digest->entry_count; i++) {
        const struct digest_entry *entry = &digest->entries[i];
        const struct digest_entry **end = &ends[entry->level[axis] == last];
        const bool at_end = entry->level[axis] == 0 || entry->level[axis] == last;
        if (at_end && (!*end || (*digest_entry_flags(*end) && !*digest_entry_flags(entry))))
            *end = entry;
    }
    if (!ends[0] || !ends[1])
        return ranking_finding(digest);
    const char *keys = setting_unit(digest->axes[axis].name) == UNIT_BYTES ? "" : " keys";
    return phrase_of("The %s%s goes from %s at %s%s to %s at %s%s",
                     digest->axis_count > 1 ? "best " : "", metrics[digest->metric].label,
                     format_metric(digest->metric, ends[0]->value.mean).text,
                     digest->axes[axis].levels[0].text.text, keys,
                     format_metric(digest->metric, ends[1]->value.mean).text,
                     digest->axes[axis].levels[last].text.text, keys);
}

static struct phrase computed_finding(const struct digest *digest)
{
    if (digest->kind == DIGEST_EMPTY)
        return phrase_of("These results hold no runs");
    if (digest->kind == DIGEST_RUN)
        return run_finding(digest);
    if (digest->kind == DIGEST_TUNE)
        return phrase_of("%s", field_of(digest->head, "recommendation")
                                   ? "The settings below meet the goals"
                                   : "No configuration meets the goals");
    if (!digest->best)
        return phrase_of("No run has a value for %s; --metric ranks by another, such as "
                         "used_memory_peak",
                         metrics[digest->metric].name);
    return digest->kind == DIGEST_CURVES ? curves_finding(digest) : ranking_finding(digest);
}

struct phrase finding_sentence(const struct digest *digest)
{
    const char *own = field_text(digest->head, "finding");
    if (*own)
        return phrase_of("%s", own);
    const bool partial = cJSON_IsFalse(field_of(digest->head, "complete")) && digest->run_count > 0;
    return phrase_of("%s%s.", partial ? "So far: " : "", computed_finding(digest).text);
}
