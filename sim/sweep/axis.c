#include "sim/sweep/axis.h"

#include "core/base/array.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The row, for a value that stands alone. A clamped value would be run under a false label. */
static struct option_row bare_row(const struct axis *axis)
{
    struct option_row row = *axis->row;
    row.offset = 0;
    row.traits &= ~(unsigned)OPTION_CLAMPED;
    return row;
}

static bool push(struct axis *axis, int64_t value, struct error *err)
{
    if (axis->count == MOST_RUNS)
        return fail_usage(err, "%s has over %s values, which is the limit on runs", axis->row->name,
                          format_count(MOST_RUNS).text);
    if (!ARRAY_RESERVE(axis->values, axis->capacity, axis->count + 1))
        return fail(err, "out of memory");
    axis->values[axis->count++] = value;
    return true;
}

bool axis_append(struct axis *axis, int64_t value, struct error *err)
{
    return (axis->count && axis->values[axis->count - 1] == value) || push(axis, value, err);
}

bool axis_has_shares(const struct axis *axis)
{
    for (size_t i = 0; axis->row->kind == OPTION_MEMORY && i < axis->count; i++)
        if (option_memory_share(axis->values[i]) > 0)
            return true;
    return false;
}

/* In stored units, in which a share of the working set is negative. */
struct range {
    double from, to, step;
    bool multiplies;
};

static bool read_number(const struct option_row *row, const char *text, double *number,
                        struct error *err)
{
    int64_t stored;
    if (!option_parse(row, &stored, text, err))
        return false;
    *number = option_number(row, &stored);
    return true;
}

static bool read_step(struct option_row row, const char *text, struct range *range,
                      struct error *err)
{
    range->multiplies = text && (text[0] == 'x' || text[0] == 'X' || text[0] == '*');
    range->step = 1;
    row.least = 0;
    if (!text)
        return row.kind == OPTION_COUNT ||
               fail_usage(err, "it needs a step, as in FROM..TO:STEP or FROM..TO:x2");
    if (!range->multiplies)
        return read_number(&row, text, &range->step, err) &&
               (range->step != 0 || fail_usage(err, "the step is 0"));
    if (!parse_real(text + 1, &range->step) || range->step < 1.001)
        return fail_usage(err, "expected a factor of at least 1.001 after the x");
    return (range->from != 0 && range->to != 0) ||
           fail_usage(err, "multiplying cannot start or end at 0; list it apart, as in 0,1..64:x2");
}

static bool read_range(const struct option_row *row, char *text, struct range *range,
                       struct error *err)
{
    char *to = strstr(text, ".."), *step = strchr(to, ':');
    *to = '\0';
    to += strlen("..");
    if (step)
        *step++ = '\0';
    if (row->choice_at || to[0] == '.')
        return fail_usage(err, "expected numbers, with two dots between them");
    if (!read_number(row, text, &range->from, err) || !read_number(row, to, &range->to, err) ||
        !read_step(*row, step, range, err))
        return false;
    const bool in_shares = range->from < 0;
    return ((range->to < 0) == in_shares &&
            (range->multiplies || (range->step < 0) == in_shares)) ||
           fail_usage(err, "it mixes sizes and percentages");
}

static int64_t stored_value(const struct option_row *row, double number)
{
    if (row->kind != OPTION_REAL)
        return llround(number);
    /* So that three steps of 0.1 are the 0.3 that a user would type. */
    struct short_text digits;
    int64_t stored;
    snprintf(digits.text, sizeof digits.text, "%.12g", number);
    parse_real(digits.text, &number);
    memcpy(&stored, &number, sizeof stored);
    return stored;
}

static bool add_range(struct axis *axis, const struct range *range, struct error *err)
{
    const double distance =
        range->multiplies ? log(range->to / range->from) : range->to - range->from;
    const double stride = copysign(range->multiplies ? log(range->step) : range->step, distance);
    const double steps = floor(distance / stride + 1e-9);
    if (steps >= MOST_RUNS)
        return fail_usage(err, "it has over %s values, which is the limit on runs",
                          format_count(MOST_RUNS).text);
    double number = range->from;
    for (int step = 1; step <= steps + 1; step++) {
        if (!(step == 1 ? push : axis_append)(axis, stored_value(axis->row, number), err))
            return false;
        if (range->multiplies)
            number = stride > 0 ? number * range->step : number / range->step;
        else /* the bound keeps rounding from taking a falling range below 0 */
            number = fabs(step * stride) > fabs(distance) * (1 - 1e-12)
                         ? range->to
                         : range->from + step * stride;
    }
    return true;
}

static bool add_item(struct axis *axis, char *text, struct error *err)
{
    const struct option_row row = bare_row(axis);
    int64_t value;
    if (axis->count && text[0] == '0' && isdigit((unsigned char)text[1]) &&
        isdigit((unsigned char)text[2]))
        return fail_usage(err,
                          "%s '%.80s' looks like part of a number; commas separate values, so "
                          "write 1,000 as 1000 or 1k",
                          row.name, text);
    if (!strstr(text, ".."))
        return option_parse(&row, &value, text, err) && push(axis, value, err);
    struct short_text typed;
    struct range range;
    snprintf(typed.text, sizeof typed.text, "%s", text);
    if (read_range(&row, text, &range, err) && add_range(axis, &range, err))
        return true;
    error_prefix(err, "%s range '%s': ", row.name, typed.text);
    return false;
}

static int by_value(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static bool check_distinct(const struct axis *axis, struct error *err)
{
    if (!axis->count)
        return fail_usage(err, "%s has no values", axis->row->name);
    const struct option_row row = bare_row(axis);
    int64_t *sorted = malloc(axis->count * sizeof *sorted);
    if (!sorted)
        return fail(err, "out of memory");
    memcpy(sorted, axis->values, axis->count * sizeof *sorted);
    qsort(sorted, axis->count, sizeof *sorted, by_value);
    bool distinct = true;
    for (size_t i = 1; distinct && i < axis->count; i++)
        distinct = sorted[i] != sorted[i - 1] || fail_usage(err, "%s '%s' is given twice", row.name,
                                                            option_text(&row, &sorted[i]).text);
    free(sorted);
    return distinct;
}

bool axis_parse(struct axis *axis, const char *list, struct error *err)
{
    char *copy = strdup(list), *rest = NULL;
    bool sound = copy || fail(err, "out of memory");
    for (char *text = copy; sound && (text = strtok_r(text, ", ", &rest)); text = NULL)
        sound = add_item(axis, text, err);
    free(copy);
    return sound && check_distinct(axis, err);
}
