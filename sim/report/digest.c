#include "sim/report/digest.h"

#include "core/base/array.h"
#include "sim/report/leaders.h"
#include "sim/results/fields.h"
#include "sim/run/config.h"

#define XXH_INLINE_ALL
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { LEVEL_BYTES = 40 };

/* Without reads there is no hit ratio, and runs differ in what they evict or leave stale. */
static bool find_usual_metric(const struct digest *digest, size_t *index, struct error *err)
{
    size_t slot = 0;
    if (results_slots(digest->results) < 2 && digest->is_whole)
        return true;
    while (slot < results_slots(digest->results) && !results_has(digest->results, slot))
        slot++;
    if (slot == results_slots(digest->results))
        return true;
    cJSON *run = results_get(digest->results, slot, false, err);
    const cJSON *summary = field_of(run, "summary");
    if (field_number(summary, "keyspace_hits") + field_number(summary, "keyspace_misses") == 0)
        *index = summary_shows_full(summary) ? METRIC_evicted_keys : METRIC_mean_stale_bytes;
    const bool found = run != NULL;
    cJSON_Delete(run);
    return found;
}

static bool choose_metric(struct digest *digest, const char *asked, struct error *err)
{
    const bool curves = strcmp(field_text(digest->head, "command"), "mrc") == 0;
    const char *name = asked ? asked : field_text(digest->head, "metric");
    size_t index = curves ? METRIC_miss_ratio : METRIC_hit_ratio;
    if (!*name && !curves && !find_usual_metric(digest, &index, err))
        return false;
    if (*name && !name_find("metric", name, metric_name_at, NULL, &index, err)) {
        err->usage = asked != NULL;
        return false;
    }
    digest->metric = (enum metric_id)index;
    return true;
}

static bool name_axes(struct digest *digest, struct error *err)
{
    for (const cJSON *axis = field_items(digest->head, "axes"); axis; axis = axis->next) {
        if (!cJSON_IsString(axis) || digest->axis_count == DIGEST_MAX_AXES)
            return fail(err, "the results' axes are not a list of up to %d names", DIGEST_MAX_AXES);
        const char *field = axis->valuestring;
        digest->axes[digest->axis_count++] = (struct digest_axis){
            strcmp(field, SHARE_AXIS) == 0 ? "maxmemory" : field, field, .numeric = true};
    }
    if (!field_of(digest->head, "axes"))
        digest->axes[digest->axis_count++] =
            (struct digest_axis){.name = "maxmemory-policy", .field = "maxmemory-policy"};
    return true;
}

static bool find_level(struct digest_axis *axis, const cJSON *config, uint32_t *index)
{
    struct level level = {field_number(config, axis->field),
                          format_setting(axis->name, field_of(config, axis->field)),
                          .arrival = (uint32_t)axis->count};
    const bool word = isnan(level.number);
    const char *whole = field_text(config, axis->field);
    level.word_hash = XXH64(whole, strlen(whole), 0);
    /* Paths differ at their ends. */
    if (strlen(whole) > LEVEL_BYTES)
        snprintf(level.text.text, sizeof level.text.text, "...%s",
                 whole + strlen(whole) - LEVEL_BYTES + strlen("..."));
    for (*index = (uint32_t)axis->count; (*index)-- > 0;)
        if (word ? axis->levels[*index].word_hash == level.word_hash
                 : axis->levels[*index].number == level.number)
            return true;
    if (!ARRAY_RESERVE(axis->levels, axis->capacity, axis->count + 1))
        return false;
    const bool foreign = strcmp(axis->name, "maxmemory-policy") == 0 && policy_is_foreign(config);
    snprintf(level.flagged.text, sizeof level.flagged.text, "%.45s%s", level.text.text,
             foreign ? " *" : "");
    axis->levels[axis->count++] = level;
    axis->numeric &= !word;
    *index = level.arrival;
    return true;
}

static bool is_current(const struct digest *digest, const cJSON *config)
{
    const cJSON *value = field_items(field_of(digest->head, "current"), "config");
    bool matches = value != NULL;
    for (; matches && value; value = value->next)
        matches = value->string && cJSON_Compare(value, field_of(config, value->string), true);
    return matches;
}

static bool add_entry(struct digest *digest, const struct group *group)
{
    if (!ARRAY_RESERVE(digest->entries, digest->entry_capacity, digest->entry_count + 1))
        return false;
    const struct estimate value = group->summary[digest->metric];
    const double merit = metrics[digest->metric].goal == BETTER_LOW ? -value.mean : value.mean;
    struct digest_entry *entry = &digest->entries[digest->entry_count++];
    *entry = (struct digest_entry){
        .slot = group->first_slot,
        .value = value,
        .merit = isnan(merit) ? -INFINITY : merit,
        .refused_writes = fmax(0, group->summary[METRIC_rejected_writes].mean),
        .hits = fmax(0, group->summary[METRIC_keyspace_hits].mean),
        .evicted_keys = fmax(0, group->summary[METRIC_evicted_keys].mean),
        .work = group->summary[METRIC_requests].mean + group->summary[METRIC_keys].mean,
        .reach = fmax(0, leaders_reach(digest, group)),
        .is_current = is_current(digest, group->config),
        .foreign = policy_is_foreign(group->config),
    };
    digest->run_count += group->run_count;
    if (group->run_count > digest->most_seeds)
        digest->most_seeds = group->run_count;
    for (size_t i = 0; i < METRIC_COUNT; i++)
        digest->largest[i] = fmax(digest->largest[i], group->summary[i].mean);
    for (size_t i = 0; i < digest->axis_count; i++)
        if (!find_level(&digest->axes[i], group->config, &entry->level[i]))
            return false;
    return true;
}

/* Settings stand in one order in every run, unless the file has been edited. */
static void note_differences(struct digest *digest, const cJSON *config)
{
    const cJSON *first = digest->first.config ? digest->first.config->child : NULL;
    for (const cJSON *value = config ? config->child : NULL; value && value->string;
         value = value->next, first = first ? first->next : NULL) {
        if (!first || !first->string || strcmp(first->string, value->string) != 0)
            first = field_of(digest->first.config, value->string);
        const struct option_row *row =
            first && !cJSON_Compare(first, value, true) ? setting_find(value->string) : NULL;
        if (row)
            digest->differs[row - setting_rows] = true;
    }
}

static bool read_entries(struct digest *digest, struct error *err)
{
    struct group group;
    for (size_t slot = 0; slot < results_slots(digest->results); slot = group.end_slot) {
        if (!group_read(digest->results, slot, &group, err))
            return false;
        const bool added = add_entry(digest, &group);
        if (slot > 0)
            note_differences(digest, group.config);
        if (slot == 0)
            digest->first = group;
        else
            group_free(&group);
        if (!added)
            return fail(err, "out of memory");
    }
    return true;
}

static int by_number(const void *a, const void *b)
{
    const double x = ((const struct level *)a)->number, y = ((const struct level *)b)->number;
    return (x > y) - (x < y);
}

/* Drops the axes that have one value, and puts the values of the others in order. */
static bool tidy_axes(struct digest *digest, struct error *err)
{
    uint32_t *place = calloc(digest->entry_count + 1, sizeof *place);
    if (!place)
        return fail(err, "out of memory");
    size_t kept = 0;
    for (size_t i = 0; i < digest->axis_count; i++) {
        const struct digest_axis axis = digest->axes[i];
        if (axis.count < 2) {
            free(axis.levels);
            continue;
        }
        if (axis.numeric)
            qsort(axis.levels, axis.count, sizeof *axis.levels, by_number);
        for (uint32_t j = 0; j < axis.count; j++)
            place[axis.levels[j].arrival] = j;
        for (size_t j = 0; j < digest->entry_count; j++)
            digest->entries[j].level[kept] = place[digest->entries[j].level[i]];
        digest->axes[kept++] = axis;
    }
    digest->axis_count = kept;
    free(place);
    return true;
}

static enum digest_kind kind_of(const struct digest *digest)
{
    if (digest->entry_count == 0)
        return DIGEST_EMPTY;
    if (strcmp(field_text(digest->head, "command"), "tune") == 0)
        return DIGEST_TUNE;
    if (strcmp(field_text(digest->head, "command"), "advise") == 0)
        return DIGEST_ADVICE;
    if (digest->entry_count == 1)
        return field_of(digest->head, "verification") ? DIGEST_VERIFY : DIGEST_RUN;
    if (strcmp(field_text(digest->head, "command"), "mrc") == 0 &&
        digest_size_axis(digest) < digest->axis_count)
        return DIGEST_CURVES;
    /* They make no grid. */
    if (cJSON_IsTrue(field_of(digest->head, "has_paired_axes")))
        return DIGEST_COMPARE;
    return digest->axis_count > 1 || (digest->axis_count == 1 && digest->axes[0].numeric)
               ? DIGEST_SWEEP
               : DIGEST_COMPARE;
}

static int by_merit(const void *a, const void *b)
{
    const struct digest_entry *x = a, *y = b;
    if (x->merit != y->merit)
        return x->merit > y->merit ? -1 : 1;
    return (x->slot > y->slot) - (x->slot < y->slot);
}

int digest_drawbacks(const struct digest_entry *entry)
{
    return 4 * isnan(entry->value.mean) + 2 * (entry->refused_writes > 0) + entry->foreign;
}

static bool rank(struct digest *digest, struct error *err)
{
    digest->kind = kind_of(digest);
    if (digest->entry_count == 0 || digest->kind == DIGEST_TUNE || digest->kind == DIGEST_ADVICE)
        return true;
    qsort(digest->entries, digest->entry_count, sizeof *digest->entries, by_merit);
    return leaders_find(digest, err);
}

bool digest_open(struct digest *digest, const struct results *results, const char *metric,
                 struct error *err)
{
    *digest = (struct digest){.results = results, .head = results_head(results)};
    digest->is_whole = !cJSON_IsFalse(field_of(digest->head, "complete"));
    if (choose_metric(digest, metric, err) && name_axes(digest, err) && read_entries(digest, err) &&
        tidy_axes(digest, err) && rank(digest, err))
        return true;
    digest_close(digest);
    return false;
}

void digest_close(struct digest *digest)
{
    for (size_t i = 0; i < digest->axis_count; i++)
        free(digest->axes[i].levels);
    free(digest->entries);
    group_free(&digest->first);
}

size_t digest_find_axis(const struct digest *digest, const char *name)
{
    size_t index = 0;
    while (index < digest->axis_count && strcmp(digest->axes[index].name, name) != 0)
        index++;
    return index;
}

bool digest_is_shared(const struct digest *digest, const char *name)
{
    const struct option_row *row = setting_find(name);
    return !(row && digest->differs[row - setting_rows]) &&
           digest_find_axis(digest, name) == digest->axis_count;
}

size_t digest_size_axis(const struct digest *digest)
{
    size_t index = 0;
    while (index < digest->axis_count &&
           !(digest->axes[index].numeric && setting_is_limit(digest->axes[index].name)))
        index++;
    return index;
}

static struct phrase setting_phrase(const char *name, const char *text)
{
    const bool speaks_for_itself =
        strcmp(name, "maxmemory-policy") == 0 || strcmp(name, "server") == 0;
    return speaks_for_itself ? phrase_of("%s", text) : phrase_of("%s %s", name, text);
}

struct phrase digest_level_name(const struct digest *digest, size_t axis, size_t level)
{
    return setting_phrase(digest->axes[axis].name, digest->axes[axis].levels[level].flagged.text);
}

struct phrase digest_entry_name(const struct digest *digest, const struct digest_entry *entry)
{
    struct phrase name = {{0}};
    for (size_t i = 0; i < digest->axis_count; i++)
        phrase_add(
            &name, "%s%s",
            i == 0   ? ""
            : i == 1 ? " with "
                     : " and ",
            setting_phrase(digest->axes[i].name, digest->axes[i].levels[entry->level[i]].text.text)
                .text);
    return digest->axis_count ? name : phrase_of("run %zu", entry->slot + 1);
}

const char *digest_entry_flags(const struct digest_entry *entry)
{
    static const char *const flags[] = {"", " *", " !", " *!"};
    return flags[entry->foreign + 2 * (entry->refused_writes > 0)];
}
