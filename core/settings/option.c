#include "core/settings/option.h"

#include "core/settings/server.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* A share is stored as negative billionths, so that one field holds either form. */
static const double share_steps = 1e9, least_share = 1e-6, most_share = 100;

static const char *const expected[] = {
    [OPTION_COUNT] = "a whole number",
    [OPTION_REAL] = "a number",
    [OPTION_BYTES] = "a size such as 512, 64kb or 1.5gb",
    [OPTION_MEMORY] = "a size such as 512mb or 1.5gb, or a share of the working set such as 20%",
    [OPTION_TIME] = "a time such as 250ms, 30s, 5m, 8h, 2d or 1w",
};

static int64_t stored(const struct option_row *row, const void *owner)
{
    int64_t value;
    memcpy(&value, (const char *)owner + row->offset, sizeof value);
    return value;
}

static void store(const struct option_row *row, void *owner, int64_t whole, double real)
{
    memcpy((char *)owner + row->offset, row->kind == OPTION_REAL ? (void *)&real : (void *)&whole,
           sizeof whole);
}

double option_memory_share(int64_t value)
{
    return value < 0 ? (double)-value / share_steps : 0;
}

static bool parse_number(enum option_kind kind, const char *text, int64_t *whole, double *real)
{
    if (kind == OPTION_REAL)
        return parse_real(text, real) || parse_percent(text, real);
    const bool parsed = kind == OPTION_COUNT  ? parse_count(text, whole)
                        : kind == OPTION_TIME ? parse_time(text, whole)
                                              : parse_bytes(text, whole);
    *real = (double)*whole;
    return parsed;
}

static struct short_text bound_text(const struct option_row *row, double bound)
{
    if (row->kind == OPTION_TIME)
        return format_seconds(bound / 1e9);
    if (row->kind == OPTION_BYTES || row->kind == OPTION_MEMORY)
        return format_bytes(bound);
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.15g", bound);
    return out;
}

bool option_parse(const struct option_row *row, void *owner, const char *text, struct error *err)
{
    int64_t whole = 0;
    double real = 0;
    if (row->kind == OPTION_CHOICE || row->kind == OPTION_SERVER) {
        size_t index;
        if (row->kind == OPTION_SERVER
                ? !server_find(text, &index, err)
                : !name_find(row->name, text, row->choice_at, row->choices, &index, err))
            return false;
        whole = (int64_t)index;
    } else if (row->kind == OPTION_MEMORY && parse_percent(text, &real)) {
        if (real < least_share || real > most_share)
            return fail_usage(err, "%s '%.80s' is out of range; expected 0.0001%% to 10000%%",
                              row->name, text);
        whole = -llround(real * share_steps);
    } else if (row->least < 0 && text[0] == '-' && parse_count(text + 1, &whole)) {
        whole = most_of(-whole, (int64_t)row->least);
    } else if (!parse_number(row->kind, text, &whole, &real)) {
        return fail_usage(err, "%s '%.80s' is not %s%s", row->name, text, expected[row->kind],
                          text[0] == '-' ? "; it cannot be negative" : "");
    } else if (row->traits & OPTION_CLAMPED) {
        whole = (int64_t)fmax(row->least, fmin(real, row->most));
    } else if (real < row->least || real > row->most) {
        return fail_usage(err, "%s '%.80s' is out of range; expected %s to %s", row->name, text,
                          bound_text(row, row->least).text, bound_text(row, row->most).text);
    }
    store(row, owner, whole, real);
    return true;
}

void option_reset(const struct option_row *row, void *owner)
{
    struct error unused;
    if (!row->initial || !option_parse(row, owner, row->initial, &unused))
        store(row, owner, OPTION_AUTO, OPTION_AUTO);
}

bool option_equal(const struct option_row *row, const void *a, const void *b)
{
    return stored(row, a) == stored(row, b);
}

double option_number(const struct option_row *row, const void *owner)
{
    if (row->kind != OPTION_REAL)
        return (double)stored(row, owner);
    double value;
    memcpy(&value, (const char *)owner + row->offset, sizeof value);
    return value;
}

static struct short_text exact_real(double number)
{
    struct short_text out;
    double read;
    int digits = DBL_DIG;
    do
        snprintf(out.text, sizeof out.text, "%.*g", digits, number);
    while (digits++ < DBL_DECIMAL_DIG && parse_real(out.text, &read) && read != number);
    return out;
}

static struct short_text exact_time(int64_t time_ns)
{
    struct short_text out;
    size_t length = (size_t)snprintf(out.text, sizeof out.text, "%" PRId64 ".%09" PRId64,
                                     time_ns / NS_PER_S, time_ns % NS_PER_S);
    while (out.text[length - 1] == '0')
        length--;
    length -= out.text[length - 1] == '.';
    memcpy(out.text + length, "s", sizeof "s");
    return out;
}

struct short_text option_text(const struct option_row *row, const void *owner)
{
    const int64_t value = stored(row, owner);
    const double number = option_number(row, owner);
    struct short_text out = {"auto"};
    if (number == OPTION_AUTO && row->least >= 0)
        return out;
    if (row->choice_at)
        snprintf(out.text, sizeof out.text, "%s", row->choice_at(row->choices, (size_t)value));
    else if (row->kind == OPTION_REAL)
        out = exact_real(number);
    else if (row->kind == OPTION_TIME)
        out = exact_time(value);
    else if (value < 0 && row->kind == OPTION_MEMORY)
        snprintf(out.text, sizeof out.text, "%.12g%%", option_memory_share(value) * 100);
    else
        snprintf(out.text, sizeof out.text, "%" PRId64, value);
    return out;
}
