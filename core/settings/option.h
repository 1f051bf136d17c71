/* An option is one row. Its parser, help, manual entry, JSON echo and sweep axis derive from it. */
#ifndef CORE_SETTINGS_OPTION_H
#define CORE_SETTINGS_OPTION_H

#include "core/base/error.h"
#include "core/base/units.h"

enum option_kind {
    OPTION_COUNT,
    OPTION_REAL, /* the one kind stored as a double; the rest are int64_t */
    OPTION_BYTES,
    OPTION_MEMORY, /* bytes, or a share of the working set that the runner turns into bytes */
    OPTION_TIME,   /* nanoseconds */
    OPTION_CHOICE, /* an index into the row's choices */
    OPTION_SERVER, /* a choice that a patch number may follow */
};

enum option_trait {
    OPTION_LIVE = 1,     /* can change during a run */
    OPTION_IN_REDIS = 2, /* a directive of redis.conf */
    OPTION_CLAMPED = 4,  /* values out of range become the nearest in range, as Redis does for hz */
};

enum { OPTION_AUTO = -1 }; /* the value of an option that has no default and was not given */

struct option_row {
    const char *name;
    size_t offset;
    enum option_kind kind;
    unsigned traits;
    const char *initial; /* NULL: OPTION_AUTO */
    double least, most;
    name_at_fn *choice_at;
    const void *choices;
    const char *help;
};

/* `owner` is the struct that the row's offset points into. Errors are usage errors. */
bool option_parse(const struct option_row *row, void *owner, const char *text, struct error *err);
void option_reset(const struct option_row *row, void *owner);
bool option_equal(const struct option_row *row, const void *a, const void *b);
/* The value in its stored unit. */
double option_number(const struct option_row *row, const void *owner);
/* The value as option_parse takes it, to the last bit: recordings keep their options so. */
struct short_text option_text(const struct option_row *row, const void *owner);

/* The share that an OPTION_MEMORY value stands for; 0 if it is in bytes. */
double option_memory_share(int64_t value);

#endif
