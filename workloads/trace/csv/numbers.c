#include "workloads/trace/csv/numbers.h"

#include "core/base/units.h"
#include "core/request/request.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum { MAX_NUMBER_BYTES = 48, GROUP_DIGITS = 3, SHEET_MANTISSA_BYTES = sizeof "1.23456" - 1 };

#define UNGROUP "save the file without thousands separators"
#define FIRST_UNIX_S 631152000.0 /* 1990 */
#define LAST_UNIX_S 4294967295.0
#define MAX_FILE_NS (INT64_MAX - NS_PER_S)

/* A cell as a C string, with a point as its decimal mark and room for a unit. */
struct spelling {
    char text[MAX_NUMBER_BYTES + sizeof "ms"];
    char mark;
    bool may_be_grouped; /* "1,500" or "1.500" */
};

bool is_grouped(struct text cell, char mark)
{
    size_t digits = 0, groups = 0;
    for (size_t i = 0; i < cell.length; i++) {
        if (cell.bytes[i] == mark) {
            if (groups++ ? digits != GROUP_DIGITS : digits - 1 >= GROUP_DIGITS)
                return false;
            digits = 0;
        } else if (isdigit((unsigned char)cell.bytes[i])) {
            digits++;
        } else {
            break;
        }
    }
    return groups && digits == GROUP_DIGITS && cell.bytes[0] != '0';
}

static bool spell(const struct notation *notation, enum role role, struct text cell,
                  struct spelling *spelling)
{
    *spelling = (struct spelling){0};
    if (cell.length > MAX_NUMBER_BYTES || memchr(cell.bytes, '\0', cell.length))
        return false;
    cell = text_trim(cell);
    const char group_mark = notation->decimal_mark == '.' ? ',' : '.';
    const bool drops_marks = notation->is_grouped[role] && is_grouped(cell, group_mark);
    size_t length = 0;
    for (size_t i = cell.length > 1 && cell.bytes[0] == '+'; i < cell.length; i++)
        if (!drops_marks || cell.bytes[i] != group_mark)
            spelling->text[length++] = cell.bytes[i];
    char *mark = strpbrk(spelling->text, ".,");
    if (mark) {
        spelling->mark = *mark;
        spelling->may_be_grouped = is_grouped((struct text){spelling->text, length}, *mark) &&
                                   strlen(mark + 1) == GROUP_DIGITS;
        *mark = '.';
    }
    return true;
}

static bool fail_grouped(const char *what, struct text cell, struct error *err)
{
    return fail(err, "%s '%s' could have a decimal mark or a thousands separator; " UNGROUP, what,
                text_excerpt(cell).text);
}

/* For a cell that is no number: fails with the cause if it is like "1,234,567" or "1 500". */
static bool check_ungrouped(const char *what, struct text cell, struct error *err)
{
    /* With the bytes of the two no-break spaces. */
    static const char marks[] = ".,' \xc2\xa0\xe2\x80\xaf";
    bool grouped = false;
    for (size_t i = 0, digits = 0, groups = 0; i <= cell.length; i++) {
        if (i < cell.length && isdigit((unsigned char)cell.bytes[i])) {
            digits++;
            continue;
        }
        if (!i || (i < cell.length && !memchr(marks, cell.bytes[i], sizeof marks - 1)))
            return true;
        grouped |= digits && groups++ && digits == GROUP_DIGITS;
        digits = 0;
    }
    return !grouped ||
           fail(err, "%s '%s' has groups of digits; " UNGROUP, what, text_excerpt(cell).text);
}

/* A file has one decimal mark, so the other would be separating thousands. */
static bool check_mark(struct notation *notation, const struct spelling *spelling, const char *what,
                       struct text cell, struct error *err)
{
    if (!spelling->mark || spelling->mark == notation->decimal_mark)
        return true;
    /* Semicolons go with decimal commas. */
    const char unusual_mark = notation->separator == ';' ? '.' : ',';
    if (spelling->may_be_grouped && (notation->decimal_mark || spelling->mark == unusual_mark))
        return fail_grouped(what, cell, err);
    if (notation->mark_in_doubt)
        return fail(err,
                    "%s '%s' has a decimal mark, so the '%c' in other cells may separate "
                    "thousands; " UNGROUP,
                    what, text_excerpt(cell).text, notation->decimal_mark);
    if (!notation->decimal_mark) {
        notation->decimal_mark = spelling->mark;
        notation->mark_in_doubt = spelling->may_be_grouped;
    }
    return true;
}

bool parse_any_whole(struct notation *notation, enum role role, struct text cell, uint64_t max,
                     uint64_t *number, struct error *err)
{
    const char *what = role_name(role);
    struct spelling spelling;
    double real;
    if (!spell(notation, role, cell, &spelling) || !parse_real(spelling.text, &real))
        return check_ungrouped(what, cell, err) &&
               fail(err, "%s '%s' is not a whole number from 0 up", what, text_excerpt(cell).text);
    if (spelling.may_be_grouped && spelling.mark != notation->decimal_mark)
        return fail_grouped(what, cell, err);
    if (real > (double)max)
        return fail(err, "%s '%s' is above the limit of %" PRIu64, what, text_excerpt(cell).text,
                    max);
    *number = (uint64_t)real;
    return (double)*number == real ||
           fail(err, "%s '%s' is not a whole number", what, text_excerpt(cell).text);
}

/* Digits with perhaps a fraction. Gives the length up to the fraction, and that part's value. */
static bool read_plain(const struct notation *notation, struct text cell, uint32_t unit_digits,
                       size_t *prefix, int64_t *whole_ns, int64_t *time_ns)
{
    const uint64_t stops = non_digits(load_digits(cell.bytes));
    size_t length = stops ? (size_t)__builtin_ctzll(stops) / 8 : 8;
    while (length < cell.length && (uint8_t)(cell.bytes[length] - '0') < 10)
        length++;
    length = length < cell.length ? length : cell.length;
    *prefix = length + (length < cell.length);
    const struct text fraction_text = {cell.bytes + *prefix, cell.length - *prefix};
    uint64_t whole, fraction = 0;
    if (!read_digits(cell.bytes, length, &whole) ||
        __builtin_mul_overflow(whole, powers_of_ten[unit_digits], whole_ns) ||
        *whole_ns > MAX_FILE_NS || fraction_text.length > unit_digits ||
        (length < cell.length &&
         (cell.bytes[length] != notation->decimal_mark ||
          !read_digits(fraction_text.bytes, fraction_text.length, &fraction))))
        return false;
    *time_ns = *whole_ns + (int64_t)(fraction * powers_of_ten[unit_digits - fraction_text.length]);
    return true;
}

/* A number in the column's unit, or with a unit of its own. */
static bool read_spelling(struct spelling *spelling, const struct time_unit *unit, int64_t *time_ns)
{
    if (is_bare_number(spelling->text)) {
        const char *suffix = time_unit_at(3 - unit->digits / 3)->name;
        memcpy(spelling->text + strlen(spelling->text), suffix, strlen(suffix) + 1);
    }
    return parse_input_time(spelling->text, time_ns);
}

/* 0 if it has a unit of its own. */
static double bare_value(const struct spelling *spelling)
{
    double real;
    return parse_real(spelling->text, &real) ? real : 0;
}

/* A first time too large to be seconds is Unix time in the one unit that makes it a recent date. */
static bool guess_unit(struct notation *notation, double first, struct text cell, struct error *err)
{
    notation->time_unit_guessed = first > LAST_UNIX_S;
    for (size_t i = 0; i < 4; i++) {
        notation->time_unit = time_unit_at(i);
        const double unix_s = first / (double)powers_of_ten[9 - notation->time_unit->digits];
        if (unix_s <= LAST_UNIX_S && (i == 0 || unix_s >= FIRST_UNIX_S))
            return true;
    }
    return fail(err, "the unit of time '%s' cannot be told; give --time-unit s, ms, us or ns",
                text_excerpt(cell).text);
}

bool check_key_unrounded(struct text key, struct error *err)
{
    const size_t exponent_bytes = strlen("E+15");
    if (key.length < exponent_bytes + strlen("1.2") ||
        key.length > exponent_bytes + SHEET_MANTISSA_BYTES ||
        memcmp(key.bytes + key.length - exponent_bytes, "E+", 2) != 0 ||
        (key.bytes[1] != '.' && key.bytes[1] != ',') || (uint8_t)(key.bytes[0] - '0') > 9)
        return true;
    return fail(err,
                "key '%s' has lost its last digits to a spreadsheet; import the column as text, "
                "and save it again",
                text_excerpt(key).text);
}

/* A spreadsheet saves a long number as it shows it, and so gives hours of requests one time. */
static bool check_unrounded(const struct spelling *spelling, struct text cell, struct error *err)
{
    const char *exponent = strstr(spelling->text, "E+");
    return !exponent || bare_value(spelling) < FIRST_UNIX_S ||
           exponent - spelling->text > SHEET_MANTISSA_BYTES ||
           fail(err,
                "time '%s' has lost its last digits to a spreadsheet; format the column as a "
                "plain number, and save it again",
                text_excerpt(cell).text);
}

static void remember_time(struct notation *notation, struct text cell, size_t prefix,
                          int64_t whole_ns)
{
    if (prefix > sizeof notation->last.words)
        return;
    for (size_t i = 0; i < 2; i++) {
        notation->last.masks[i] = first_bytes_mask(prefix > 8 * i ? prefix - 8 * i : 0);
        notation->last.words[i] = load_le64(cell.bytes + 8 * i) & notation->last.masks[i];
    }
    notation->last.length = prefix;
    notation->last.max_fraction_digits = prefix < cell.length ? notation->time_unit->digits : 0;
    notation->last.time_ns = whole_ns;
}

bool parse_any_time(struct notation *notation, struct text cell, int64_t *time_ns,
                    struct error *err)
{
    size_t prefix;
    int64_t whole_ns;
    if (notation->time_unit &&
        read_plain(notation, cell, notation->time_unit->digits, &prefix, &whole_ns, time_ns)) {
        remember_time(notation, cell, prefix, whole_ns);
        return true;
    }
    if (!cell.length)
        return fail(err, "the time is empty");
    if (notation->has_compact_dates)
        return parse_compact_date(cell, time_ns) ||
               fail(err, "time '%s' is not a date, as those above it are", text_excerpt(cell).text);
    struct spelling spelling;
    if (!spell(notation, ROLE_TIME, cell, &spelling) ||
        (!is_bare_number(spelling.text) && !parse_input_time(spelling.text, time_ns)))
        return check_ungrouped("time", cell, err) &&
               parse_date(text_trim(cell), &notation->date_order, time_ns, err);
    if (!check_mark(notation, &spelling, "time", cell, err) ||
        !check_unrounded(&spelling, cell, err) ||
        (!notation->time_unit && !guess_unit(notation, bare_value(&spelling), cell, err)))
        return false;
    return read_spelling(&spelling, notation->time_unit, time_ns) ||
           fail(err, "time '%s' is too large in the unit '%s'; see --time-unit",
                text_excerpt(cell).text, notation->time_unit->name);
}

bool parse_any_ttl(struct notation *notation, struct text cell, int64_t *ttl_ms, struct error *err)
{
    const bool negative = cell.bytes[0] == '-';
    const struct text amount = {cell.bytes + negative, cell.length - negative};
    size_t prefix;
    int64_t whole_ns, ttl_ns;
    if (!read_plain(notation, amount, notation->ttl_unit->digits, &prefix, &whole_ns, &ttl_ns)) {
        struct spelling spelling;
        if (!spell(notation, ROLE_TTL, amount, &spelling) ||
            !read_spelling(&spelling, notation->ttl_unit, &ttl_ns))
            return check_ungrouped("ttl", cell, err) &&
                   fail(err, "ttl '%s' is not a number of seconds, up to 100 years",
                        text_excerpt(cell).text);
        if (!check_mark(notation, &spelling, "ttl", cell, err))
            return false;
    }
    if (ttl_ns > MAX_TIME_NS)
        return fail(err, "ttl '%s' is above the limit of 100 years", text_excerpt(cell).text);
    *ttl_ms = ttl_ns < NS_PER_MS ? ttl_ns > 0 : (ttl_ns + NS_PER_MS / 2) / NS_PER_MS;
    *ttl_ms = negative ? -*ttl_ms : *ttl_ms;
    return true;
}
