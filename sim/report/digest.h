/* What every report needs to know of a set of results, found in one pass: the axes, one small entry
 * for each configuration, and which of them lead. */
#ifndef SIM_REPORT_DIGEST_H
#define SIM_REPORT_DIGEST_H

#include "core/settings/settings.h"
#include "sim/report/text/wording.h"
#include "sim/results/group.h"

#include <stdint.h>

enum { DIGEST_MAX_AXES = 12 };

enum digest_kind {
    DIGEST_EMPTY,
    DIGEST_RUN,
    DIGEST_COMPARE,
    DIGEST_SWEEP,
    DIGEST_CURVES,
    DIGEST_TUNE,
    DIGEST_ADVICE,
    DIGEST_VERIFY
};

struct level {
    double number; /* NAN for a word */
    struct short_text text;
    struct short_text flagged; /* the text, with " *" after a policy in no server */
    uint32_t arrival;
    uint64_t word_hash; /* of all of it, since the text may be cut short */
};

/* Numbers rise; words keep the order of the runs. */
struct digest_axis {
    const char *name;
    const char *field; /* of a run's config; the name, but for maxmemory in percentages */
    bool numeric;
    struct level *levels;
    size_t count, capacity;
};

struct digest_entry {
    size_t slot;
    uint32_t level[DIGEST_MAX_AXES];
    struct estimate value; /* of the digest's metric */
    double merit;          /* higher is better; -INFINITY without a value */
    double refused_writes;
    double hits, evicted_keys; /* to know runs that went alike */
    double work;               /* requests and keys, for what another run would cost */
    double reach;              /* see leaders_reach */
    size_t seeds_known, seeds_judged, seeds_wanted; /* its own and further ones; see leaders.h */
    bool is_current;                                /* as the head's "current" has it */
    bool foreign;                                   /* its policy is in no server */
    bool leads; /* the best that can be recommended, or not told apart from it */
};

struct digest {
    const struct results *results;
    const cJSON *head;
    enum digest_kind kind;
    enum metric_id metric;
    struct digest_axis axes[DIGEST_MAX_AXES]; /* only those with several values */
    size_t axis_count;
    struct digest_entry *entries; /* best first; from tune, in its own order */
    size_t entry_count, entry_capacity, run_count, most_seeds;
    double largest[METRIC_COUNT]; /* of each metric's means; 0 if it has none */
    struct group first;           /* for what the configurations share */
    bool differs[SETTING_COUNT];  /* as a percentage or a file can make one that is no axis */
    bool is_whole;                /* not a shard, nor interrupted */

    /* Policies in no server, and configurations that refuse writes, lead only if all are such. */
    const struct digest_entry *best;      /* NULL if none has a value */
    const struct digest_entry *runner_up; /* the first of those that are told apart from it */
    size_t leader_count;
};

/* `metric` may be NULL. The digest needs digest_close only after success. */
bool digest_open(struct digest *digest, const struct results *results, const char *metric,
                 struct error *err);
void digest_close(struct digest *digest);

/* The index of an axis, or axis_count. */
size_t digest_find_axis(const struct digest *digest, const char *name);
/* Whether a setting or a workload parameter is the same in every configuration. */
bool digest_is_shared(const struct digest *digest, const char *name);
/* The axis of memory or of keys, or axis_count. */
size_t digest_size_axis(const struct digest *digest);
/* "allkeys-lru" or "fifo *" for a policy, "hz 10" for another setting. */
struct phrase digest_level_name(const struct digest *digest, size_t axis, size_t level);
/* The names of all its levels, without flags. */
struct phrase digest_entry_name(const struct digest *digest, const struct digest_entry *entry);
/* Lower is easier to recommend. */
int digest_drawbacks(const struct digest_entry *entry);
/* "*" for a policy in no server, "!" for refused writes, both or neither. */
const char *digest_entry_flags(const struct digest_entry *entry);

#endif
