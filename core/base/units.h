/* Numbers with units, as people type and read them. Parsing does not depend on the locale. */
#ifndef CORE_BASE_UNITS_H
#define CORE_BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

static inline int64_t least_of(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t most_of(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Each takes the whole text or returns false. None takes a sign. */
bool parse_real(const char *text, double *value);    /* 0.9, 1e-3 */
bool parse_count(const char *text, int64_t *count);  /* 1500, 1e6, 20k, 1.5M, 1B, 1_000 */
bool parse_bytes(const char *text, int64_t *bytes);  /* Redis's units, and fractions: 1.5gb */
bool parse_time(const char *text, int64_t *time_ns); /* ns us ms s m h d w; bare is seconds */
bool parse_percent(const char *text, double *share); /* 20% gives 0.2 */

/* As parse_time, but cut, not rounded: a recording knows its trace or workload by these times. */
bool parse_input_time(const char *text, int64_t *time_ns);

/* Whether it is written as a real, with no unit; quicker than working out its value. */
bool is_bare_number(const char *text);

/* Returned by value, so that a call can stand in a printf: format_bytes(n).text */
struct short_text {
    char text[48];
};

struct short_text format_count(double count);     /* 1,234,567 */
struct short_text format_bytes(double bytes);     /* 12.0 MiB */
struct short_text format_seconds(double seconds); /* 1.70 us, 25.0 ms, 3.00 s, 8.00 h */

#endif
