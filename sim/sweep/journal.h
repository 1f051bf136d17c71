/* Keeps each run as it ends, so that a study that is killed loses only those in progress.
 *
 * The journal lies beside the results, with ".partial" after their name, until they are written.
 * It is only ever added to, so no later try can shorten it. A run is known by its configuration and
 * not by its place, which lets a search go over its old ground as a grid does. */
#ifndef SIM_SWEEP_JOURNAL_H
#define SIM_SWEEP_JOURNAL_H

#include "sim/results/results.h"
#include "sim/run/runner.h"

#include <limits.h>

/* One that is zeroed keeps nothing. */
struct journal {
    char path[PATH_MAX];
    struct short_text id; /* the study's fingerprint */
    bool resumes;
    struct journal_entry *entries; /* the runs that it held when opened, by key */
    size_t entry_count, entry_capacity;
    FILE *file;
    size_t added_count;
    int write_failure; /* an errno; the study goes on without its journal */
};

/* Finds the runs of earlier tries, which are used only with `resumes`. That refuses the journal of
 * another study; without it, such a one is left as it is. Call journal_close whatever it returns.
 */
bool journal_open(struct journal *journal, const char *results_path, struct short_text id,
                  bool resumes, struct error *err);
/* Once the results are safe. */
void journal_discard(struct journal *journal);
void journal_close(struct journal *journal);
/* Adds to an error what became of the finished runs. */
void journal_explain(const struct journal *journal, struct error *err);

struct run_list {
    size_t count;
    bool wants_series;
    bool (*config_at)(void *context, size_t index, struct config *config); /* as in struct jobs */
    void *context;
    struct results *results; /* its head gets "input", unless it has one */
    size_t first_slot;
};

/* Fills the empty slots of the list: from the journal where it can, and else by running them. */
bool journal_run(struct journal *journal, struct runner *runner, const struct run_list *list,
                 struct error *err);

#endif
