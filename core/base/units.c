#include "core/base/units.h"

#include "core/base/error.h"
#include "core/base/random.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_EXPONENT = 300, MAX_EXACT_EXPONENT = 22 };

struct unit {
    const char *name;
    int64_t size;
};

/* digits x 10^exponent, so that 1798216236.985 s is exact in nanoseconds. */
struct decimal {
    uint64_t digits;
    int32_t exponent;
};

static const char *read_exponent(const char *text, struct decimal *number)
{
    const bool has_sign = text[1] == '-' || text[1] == '+';
    const char *at = text + 1 + has_sign;
    if (!isdigit((unsigned char)*at))
        return text;
    int32_t exponent = 0;
    for (; isdigit((unsigned char)*at); at++)
        if ((exponent = exponent * 10 + (*at - '0')) > MAX_EXPONENT)
            return NULL;
    number->exponent += text[1] == '-' ? -exponent : exponent;
    return at;
}

/* Returns what follows the number, or NULL if there is no number. */
static const char *read_decimal(const char *text, struct decimal *number)
{
    *number = (struct decimal){0};
    bool any_digit = false, in_fraction = false;
    for (; number->exponent < MAX_EXPONENT && number->exponent > -MAX_EXPONENT; text++) {
        if (isdigit((unsigned char)*text)) {
            const bool fits = number->digits < UINT64_MAX / 10 - 1;
            if (fits)
                number->digits = number->digits * 10 + (uint64_t)(*text - '0');
            number->exponent += !fits - in_fraction;
            any_digit = true;
        } else if (*text == '.' && !in_fraction) {
            in_fraction = true;
        } else if (*text != '_' || !any_digit || !isdigit((unsigned char)text[1])) {
            break;
        }
    }
    if (!any_digit)
        return NULL;
    return *text == 'e' || *text == 'E' ? read_exponent(text, number) : text;
}

/* The nearest double, so that a number which is printed in full reads back as it was. */
static double decimal_value(struct decimal number)
{
    const double digits = (double)number.digits;
    if (number.digits >> DBL_MANT_DIG == 0 && abs(number.exponent) <= MAX_EXACT_EXPONENT)
        return number.exponent < 0 ? digits / pow(10, -number.exponent)
                                   : digits * pow(10, number.exponent);
    /* With no decimal mark, the locale has no say. */
    struct short_text plain;
    snprintf(plain.text, sizeof plain.text, "%" PRIu64 "e%" PRId32, number.digits, number.exponent);
    return strtod(plain.text, NULL);
}

/* What is cut off to make a whole number. */
struct fraction {
    bool is_zero, reaches_half;
};

static bool parse_scaled(const char *text, const struct unit *units, int64_t *value,
                         struct fraction *rest)
{
    struct decimal number;
    const char *suffix = read_decimal(text, &number);
    while (suffix && units->name && !name_equals(suffix, units->name))
        units++;
    if (!suffix || !units->name)
        return false;
    uint128 scaled = (uint128)number.digits * (uint64_t)units->size;
    for (; number.exponent > 0 && scaled <= INT64_MAX; number.exponent--)
        scaled *= 10;
    for (*rest = (struct fraction){.is_zero = true}; number.exponent < 0; number.exponent++) {
        rest->is_zero &= scaled % 10 == 0;
        rest->reaches_half = scaled % 10 >= 5;
        scaled /= 10;
    }
    *value = (int64_t)scaled;
    return scaled <= INT64_MAX;
}

bool is_bare_number(const char *text)
{
    struct decimal number;
    const char *rest = read_decimal(text, &number);
    return rest && !*rest;
}

bool parse_real(const char *text, double *value)
{
    struct decimal number;
    const char *rest = read_decimal(text, &number);
    *value = decimal_value(number);
    return rest && !*rest && isfinite(*value);
}

bool parse_percent(const char *text, double *share)
{
    struct decimal number;
    const char *rest = read_decimal(text, &number);
    number.exponent -= 2;
    *share = decimal_value(number);
    return rest && strcmp(rest, "%") == 0 && isfinite(*share);
}

bool parse_count(const char *text, int64_t *count)
{
    static const struct unit units[] = {{"", 1},           {"k", 1000},       {"m", 1000000},
                                        {"g", 1000000000}, {"b", 1000000000}, {NULL, 0}};
    struct fraction rest;
    return parse_scaled(text, units, count, &rest) && rest.is_zero;
}

bool parse_bytes(const char *text, int64_t *bytes)
{
    static const struct unit units[] = {{"", 1},           {"b", 1},        {"k", 1000},
                                        {"kb", 1 << 10},   {"m", 1000000},  {"mb", 1 << 20},
                                        {"g", 1000000000}, {"gb", 1 << 30}, {NULL, 0}};
    struct fraction rest;
    /* A bare 0.2 is more likely a share than a fifth of a byte. */
    return parse_scaled(text, units, bytes, &rest) &&
           (rest.is_zero || isalpha((unsigned char)text[strlen(text) - 1]));
}

static const struct unit time_units[] = {{"", NS_PER_S},
                                         {"ns", 1},
                                         {"us", NS_PER_US},
                                         {"ms", NS_PER_MS},
                                         {"s", NS_PER_S},
                                         {"m", 60 * NS_PER_S},
                                         {"min", 60 * NS_PER_S},
                                         {"h", 3600 * NS_PER_S},
                                         {"d", 86400 * NS_PER_S},
                                         {"w", 604800 * NS_PER_S},
                                         {NULL, 0}};

/* Rounded, as programs print 8.2 s from a double as 8.199999999999999. */
bool parse_time(const char *text, int64_t *time_ns)
{
    struct fraction rest;
    return parse_scaled(text, time_units, time_ns, &rest) &&
           !__builtin_add_overflow(*time_ns, (int64_t)rest.reaches_half, time_ns);
}

bool parse_input_time(const char *text, int64_t *time_ns)
{
    struct fraction rest;
    return parse_scaled(text, time_units, time_ns, &rest);
}

struct short_text format_count(double count)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.0f", fabs(count));
    struct short_text out = {{0}};
    size_t length = 0;
    if (count <= -0.5)
        out.text[length++] = '-';
    for (size_t i = 0, total = strlen(digits); i < total; i++) {
        if (i > 0 && (total - i) % 3 == 0)
            out.text[length++] = ',';
        out.text[length++] = digits[i];
    }
    return out;
}

/* Three significant digits in the largest unit that the value reaches. */
static struct short_text format_scaled(double value, const struct unit *units)
{
    const struct unit *unit = units;
    while (unit[1].name && fabs(value) >= (double)unit[1].size)
        unit++;
    const double scaled = value / (double)unit->size;
    const int decimals = unit == units || fabs(scaled) >= 99.95 ? 0 : fabs(scaled) >= 9.995 ? 1 : 2;
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.*f %s", decimals, scaled, unit->name);
    return out;
}

struct short_text format_bytes(double bytes)
{
    static const struct unit units[] = {
        {"B", 1},         {"KiB", 1 << 10},          {"MiB", 1 << 20},
        {"GiB", 1 << 30}, {"TiB", INT64_C(1) << 40}, {NULL, 0}};
    return format_scaled(bytes, units);
}

struct short_text format_seconds(double seconds)
{
    static const struct unit units[] = {{"ns", 1},
                                        {"us", NS_PER_US},
                                        {"ms", NS_PER_MS},
                                        {"s", NS_PER_S},
                                        {"min", 60 * NS_PER_S},
                                        {"h", 3600 * NS_PER_S},
                                        {"d", 86400 * NS_PER_S},
                                        {NULL, 0}};
    return seconds == 0 ? (struct short_text){"0 s"} : format_scaled(seconds * 1e9, units);
}
