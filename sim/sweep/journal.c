/* The file is text: a line with the fingerprint, then a line for each run, of a checksum, the run's
 * key, its input's description, the run and its series, with tabs between. A line that a crash cut
 * short fails its checksum, and is passed over. */
#include "sim/sweep/journal.h"

#include "core/base/array.h"
#include "sim/run/record.h"
#include "sim/sweep/fingerprint.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HASH_COLUMNS = 17 }; /* with the tab */

struct journal_entry {
    uint64_t key;
    off_t offset;
};

static struct short_text first_line(const struct journal *journal)
{
    struct short_text line;
    snprintf(line.text, sizeof line.text, "evictsim runs %.32s\n", journal->id.text);
    return line;
}

static int by_key(const void *left, const void *right)
{
    const uint64_t a = ((const struct journal_entry *)left)->key;
    const uint64_t b = ((const struct journal_entry *)right)->key;
    return (a > b) - (a < b);
}

static bool is_sound(char *line)
{
    line[strcspn(line, "\n")] = '\0';
    return strlen(line) > 2 * (size_t)HASH_COLUMNS &&
           strtoull(line, NULL, 16) == fingerprint_text(line + HASH_COLUMNS);
}

static bool add_entry(struct journal *journal, struct journal_entry entry)
{
    if (!ARRAY_RESERVE(journal->entries, journal->entry_capacity, journal->entry_count + 1))
        return false;
    journal->entries[journal->entry_count++] = entry;
    return true;
}

static bool read_entries(struct journal *journal, FILE *file, struct error *err)
{
    char *line = NULL;
    size_t capacity = 0, kept = 0;
    bool whole = true;
    for (off_t at = ftello(file); whole && getline(&line, &capacity, file) > 0; at = ftello(file))
        whole =
            !is_sound(line) ||
            add_entry(journal, (struct journal_entry){strtoull(line + HASH_COLUMNS, NULL, 16), at});
    free(line);
    if (journal->entry_count)
        qsort(journal->entries, journal->entry_count, sizeof *journal->entries, by_key);
    for (size_t i = 0; i < journal->entry_count; i++)
        if (!kept || journal->entries[i].key != journal->entries[kept - 1].key)
            journal->entries[kept++] = journal->entries[i];
    journal->entry_count = kept;
    return whole || fail(err, "out of memory");
}

static bool holds_another(const struct journal *journal)
{
    struct short_text line;
    FILE *file = fopen(journal->path, "r");
    if (!file)
        return false;
    const bool differs = fgets(line.text, sizeof line.text, file) &&
                         strcmp(line.text, first_line(journal).text) != 0;
    fclose(file);
    return differs;
}

static bool choose_path(struct journal *journal, const char *results_path, struct error *err)
{
    char aside[PATH_MAX];
    if (snprintf(aside, sizeof aside, "%s.%s.partial", results_path, journal->id.text) >=
            PATH_MAX ||
        snprintf(journal->path, PATH_MAX, "%s.partial", results_path) >= PATH_MAX)
        return fail(err, "cannot write %.200s: the path is too long", results_path);
    if (access(aside, F_OK) == 0 || (!journal->resumes && holds_another(journal)))
        memcpy(journal->path, aside, sizeof aside);
    return !holds_another(journal) ||
           fail(err,
                "cannot resume from %.500s: it is from a try with other options, another input or "
                "another release",
                journal->path);
}

bool journal_open(struct journal *journal, const char *results_path, struct short_text id,
                  bool resumes, struct error *err)
{
    *journal = (struct journal){.id = id, .resumes = resumes};
    if (!choose_path(journal, results_path, err)) {
        journal->path[0] = '\0';
        return false;
    }
    FILE *file = fopen(journal->path, "r");
    if (!file)
        return errno == ENOENT || !resumes ||
               fail(err, "cannot read %.500s: %s", journal->path, strerror(errno));
    const bool read = read_entries(journal, file, err);
    fclose(file);
    return read;
}

void journal_discard(struct journal *journal)
{
    if (journal->path[0])
        unlink(journal->path);
    journal->entry_count = journal->added_count = 0;
    journal->write_failure = 0;
}

void journal_close(struct journal *journal)
{
    if (journal->file)
        fclose(journal->file);
    free(journal->entries);
}

void journal_explain(const struct journal *journal, struct error *err)
{
    const struct error cause = *err;
    if (journal->entry_count + journal->added_count > 0)
        error_set(err, cause.usage,
                  "%s; the finished runs are kept in %s, and --resume goes on from them",
                  cause.message, journal->path);
    else if (journal->write_failure)
        error_set(err, cause.usage, "%s; the finished runs could not be kept in %s: %s",
                  cause.message, journal->path, strerror(journal->write_failure));
}

/* A newline goes first, to end any line that was cut short. */
static void append(struct journal *journal, const char *record)
{
    if (!journal->file && (journal->file = fopen(journal->path, "ae")) &&
        fseeko(journal->file, 0, SEEK_END) == 0 && ftello(journal->file) == 0)
        fputs(first_line(journal).text, journal->file);
    if (journal->file &&
        fprintf(journal->file, "\n%016" PRIx64 "\t%s", fingerprint_text(record), record) > 0 &&
        fflush(journal->file) == 0) {
        journal->added_count++;
        return;
    }
    journal->write_failure = errno;
    if (journal->file && journal->entry_count + journal->added_count == 0)
        unlink(journal->path);
}

/* One call of journal_run. */
struct filling {
    struct journal *journal;
    const struct run_list *list;
    pthread_mutex_t lock; /* guards the journal, and what follows */
    cJSON *input;         /* of the first slot, so that it does not depend on the quickest thread */
    size_t input_index;
};

static bool open_job(void *context, size_t index, struct config *config)
{
    const struct run_list *list = ((const struct filling *)context)->list;
    return !results_has(list->results, list->first_slot + index) &&
           list->config_at(list->context, index, config);
}

static void describe_input(struct filling *filling, size_t index, const char *text)
{
    if (index >= filling->input_index)
        return;
    cJSON_Delete(filling->input);
    filling->input = cJSON_Parse(text);
    filling->input_index = index;
}

/* For the caller to free. NULL with `err` set. */
static char *record_of(const struct run_list *list, size_t index, const char *input,
                       struct error *err)
{
    struct config config;
    char *run = results_get_line(list->results, list->first_slot + index, err), *record = NULL;
    list->config_at(list->context, index, &config);
    if (run && asprintf(&record, "%016" PRIx64 "\t%s\t%s",
                        fingerprint_run(&config, list->wants_series), input, run) < 0) {
        error_set(err, false, "out of memory");
        record = NULL;
    }
    free(run);
    return record;
}

static bool keep_run(void *context, size_t index, const struct finished_run *run, struct error *err)
{
    struct filling *filling = context;
    struct journal *journal = filling->journal;
    const struct run_list *list = filling->list;
    cJSON *json = record_input(&run->source->info);
    char *input = cJSON_PrintUnformatted(json), *record = NULL;
    cJSON_Delete(json);
    const bool kept = (input || fail(err, "out of memory")) &&
                      record_run(list->results, list->first_slot + index, run, err) &&
                      (!journal->path[0] || (record = record_of(list, index, input, err)));
    pthread_mutex_lock(&filling->lock);
    if (kept)
        describe_input(filling, index, input);
    if (record && !journal->write_failure)
        append(journal, record);
    pthread_mutex_unlock(&filling->lock);
    free(record);
    cJSON_free(input);
    return kept;
}

static bool recall_run(struct filling *filling, size_t index, FILE *file, off_t offset,
                       struct error *err)
{
    const struct run_list *list = filling->list;
    char *line = NULL;
    size_t capacity = 0;
    const bool found = fseeko(file, offset, SEEK_SET) == 0 && getline(&line, &capacity, file) > 0 &&
                       is_sound(line);
    char *input = found ? line + 2 * (size_t)HASH_COLUMNS : NULL;
    char *run = input ? strchr(input, '\t') : NULL;
    if (run) {
        *run++ = '\0';
        describe_input(filling, index, input);
    }
    const bool stored = !run || results_put_line(list->results, list->first_slot + index, run, err);
    free(line);
    return stored;
}

static bool recall(struct filling *filling, struct error *err)
{
    const struct journal *journal = filling->journal;
    FILE *file = journal->resumes && journal->entry_count ? fopen(journal->path, "r") : NULL;
    bool sound = true;
    for (size_t i = 0; file && sound && i < filling->list->count; i++) {
        struct config config;
        if (!open_job(filling, i, &config))
            continue;
        const struct journal_entry wanted = {
            .key = fingerprint_run(&config, filling->list->wants_series)};
        const struct journal_entry *entry =
            bsearch(&wanted, journal->entries, journal->entry_count, sizeof wanted, by_key);
        sound = !entry || recall_run(filling, i, file, entry->offset, err);
    }
    if (file)
        fclose(file);
    return sound;
}

bool journal_run(struct journal *journal, struct runner *runner, const struct run_list *list,
                 struct error *err)
{
    struct filling filling = {journal, list, PTHREAD_MUTEX_INITIALIZER, NULL, SIZE_MAX};
    const struct jobs jobs = {list->count, list->wants_series, open_job, keep_run, &filling, false};
    const bool ran = recall(&filling, err) && runner_run(runner, &jobs, err);
    cJSON *head = results_head(list->results);
    if (cJSON_HasObjectItem(head, "input") || !cJSON_AddItemToObject(head, "input", filling.input))
        cJSON_Delete(filling.input);
    return ran;
}
