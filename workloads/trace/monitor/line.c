#include "workloads/trace/monitor/line.h"

#include "core/base/array.h"
#include "core/base/units.h"
#include "core/command/table.h"
#include "workloads/io/marks.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_SECOND_DIGITS = 10, MAX_FRACTION_DIGITS = 9, MAX_DB_DIGITS = 9, MAX_ARGS = 1 << 21 };
/* A line holds whole values, with up to four characters for each byte. */
enum { MAX_COMMAND_BYTES = 256 * 1024 * 1024, MAX_STRAYS_IN_A_ROW = 16 };
enum { MAX_LABEL_BYTES = 100, BLOCK_BYTES = 64 };

#define MAX_UNIX_S INT64_C(5000000000)

struct cursor {
    const char *at, *end;
};

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static inline void skip_blanks(struct cursor *cursor)
{
    while (cursor->at < cursor->end && is_blank(*cursor->at))
        cursor->at++;
}

static bool take(struct cursor *cursor, char c)
{
    const bool found = cursor->at < cursor->end && *cursor->at == c;
    cursor->at += found;
    return found;
}

/* Returns how many digits there were. */
static int take_digits(struct cursor *cursor, int most, int64_t *number)
{
    int count = 0;
    for (*number = 0; count < most && cursor->at < cursor->end && (uint8_t)(*cursor->at - '0') < 10;
         count++)
        *number = *number * 10 + (*cursor->at++ - '0');
    return count;
}

/* Up to the database's number. Read straight from the socket, a line starts with a plus. */
static bool take_heading(struct cursor *cursor, int64_t *unix_ns, int64_t *db)
{
    int64_t seconds, fraction;
    skip_blanks(cursor);
    take(cursor, '+');
    if (!take_digits(cursor, MAX_SECOND_DIGITS, &seconds) || seconds > MAX_UNIX_S ||
        !take(cursor, '.'))
        return false;
    for (int i = take_digits(cursor, MAX_FRACTION_DIGITS, &fraction); i < MAX_FRACTION_DIGITS; i++)
        fraction *= 10;
    *unix_ns = seconds * NS_PER_S + fraction;
    skip_blanks(cursor);
    return take(cursor, '[') && take_digits(cursor, MAX_DB_DIGITS, db);
}

/* The same for a heading just as servers write it, in a stream's window. */
static inline bool take_usual_heading(struct cursor *cursor, int64_t *unix_ns, int64_t *db)
{
    static const char usual[] = "1700000000.123456 [0 ";
    const char *at = cursor->at;
    uint64_t seconds, micros;
    if ((size_t)(cursor->end - at) < sizeof usual || at[10] != '.' || at[17] != ' ' ||
        at[18] != '[' || (uint8_t)(at[19] - '0') > 9 || at[20] != ' ' ||
        !read_digits(at, 10, &seconds) || seconds > MAX_UNIX_S || !read_digits(at + 11, 6, &micros))
        return false;
    *unix_ns = (int64_t)seconds * NS_PER_S + (int64_t)micros * NS_PER_US;
    *db = at[19] - '0';
    cursor->at += sizeof usual - 1;
    return true;
}

/* An IPv6 address has brackets of its own, so the field ends at the bracket before a quote. */
static bool take_client(struct cursor *cursor, struct key_name *client)
{
    skip_blanks(cursor);
    const char *start = cursor->at, *bracket;
    while ((bracket = memchr(cursor->at, ']', (size_t)(cursor->end - cursor->at)))) {
        cursor->at = bracket + 1;
        skip_blanks(cursor);
        if (cursor->at < cursor->end && *cursor->at == '"') {
            *client = (struct key_name){start, (size_t)(bracket - start)};
            return true;
        }
    }
    return false;
}

static bool looks_right(const char *text, size_t length)
{
    int64_t unix_ns, db;
    return take_heading(&(struct cursor){text, text + length}, &unix_ns, &db);
}

bool monitor_line_is_within(const char *text, size_t length)
{
    struct key_name client;
    int64_t unix_ns, db;
    for (size_t at = 0; at < length && at <= MAX_LABEL_BYTES; at++) {
        struct cursor cursor = {text + at, text + length};
        if (take_heading(&cursor, &unix_ns, &db) && (!at || take_client(&cursor, &client)))
            return true;
    }
    return false;
}

static bool starts_with(struct cursor cursor, const char *word)
{
    const size_t length = strlen(word);
    return (size_t)(cursor.end - cursor.at) >= length && strncasecmp(cursor.at, word, length) == 0;
}

/* What redis-cli or a terminal leaves in a capture, such as "OK". */
static bool is_chatter(const char *text, size_t length)
{
    static const char *const openings[] = {"#", "^C", "Error: ", "Warning: ", "Reading messages"};
    struct cursor cursor = {text, text + length};
    skip_blanks(&cursor);
    take(&cursor, '+');
    while (cursor.end > cursor.at && is_blank(cursor.end[-1]))
        cursor.end--;
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (starts_with(cursor, openings[i]))
            return true;
    return cursor.at == cursor.end || (cursor.end - cursor.at == 2 && starts_with(cursor, "OK"));
}

/* Takes the client and the arguments of a line that is spaced as servers write it and has no
 * escapes. They stay in the window, where each closing quote becomes a NUL. */
static bool take_usual_rest(struct monitor_line *line, char *start, const char *end)
{
    const char *opening = NULL, *expected = NULL;
    size_t count = 0;
    for (const char *block = start; block < end; block += BLOCK_BYTES) {
        const uint64_t within = UINT64_MAX >> (BLOCK_BYTES - least_of(end - block, BLOCK_BYTES));
        if (within & (marks_equal_to(block, BLOCK_BYTES, '\\') |
                      marks_equal_to(block, BLOCK_BYTES, '\x1b')) ||
            count + BLOCK_BYTES > MAX_ARGS ||
            !ARRAY_RESERVE(line->args, line->arg_capacity, count + BLOCK_BYTES))
            return false;
        for (uint64_t quotes = within & marks_equal_to(block, BLOCK_BYTES, '"'); quotes;
             quotes &= quotes - 1) {
            const char *quote = block + lowest_bit(quotes);
            if (opening) {
                line->args[count++] =
                    (struct arg){.bytes = opening + 1, .length = (uint32_t)(quote - opening - 1)};
                opening = NULL;
                expected = quote + 2;
            } else if (quote[-1] == ' ' && (quote == expected || !count)) {
                opening = quote;
            } else {
                return false;
            }
        }
    }
    const char *bracket = count ? line->args->bytes - 3 : NULL;
    if (!count || expected != end + 1 || bracket < start || *bracket != ']' || is_blank(*start))
        return false;
    line->client = (struct key_name){start, (size_t)(bracket - start)};
    line->arg_count = count;
    for (const struct arg *arg = line->args; arg < line->args + count; arg++)
        start[arg->bytes - start + arg->length] = '\0';
    return true;
}

/* They are decoded apart, since a line that fails is looked at again. */
static bool take_arguments(struct cursor text, struct monitor_line *line, struct error *err)
{
    const size_t room = (size_t)(text.end - text.at);
    if (room > line->decoded_capacity) {
        free(line->decoded);
        line->decoded = calloc(2 * room + STREAM_MARGIN, 1);
        line->decoded_capacity = line->decoded ? 2 * room : 0;
    }
    if (!line->decoded)
        return fail(err, "out of memory");
    const char *const start = text.at;
    for (line->arg_count = 0; text.at < text.end; skip_blanks(&text)) {
        if (*text.at != '"')
            return fail(err, "argument %zu is not in double quotes, as MONITOR writes them",
                        line->arg_count);
        char *to = line->decoded + (text.at - start);
        size_t length;
        text.at = unquote(text.at, text.end, to, &length);
        if (!text.at)
            return fail(err, "the line ends inside quotes; was the capture cut short or wrapped?");
        if (line->escaping == ESCAPED_TWICE)
            length = unescape_again(to, length);
        if (line->arg_count == MAX_ARGS)
            return fail(err, "the command is over the limit of %s arguments",
                        format_count(MAX_ARGS).text);
        if (!ARRAY_RESERVE(line->args, line->arg_capacity, line->arg_count + 1))
            return fail(err, "out of memory");
        line->args[line->arg_count++] = (struct arg){.bytes = to, .length = (uint32_t)length};
        to[length] = '\0';
    }
    return true;
}

static bool parse_line(struct monitor_line *line, const char *text, size_t length,
                       struct error *err)
{
    struct cursor cursor = {text, text + length};
    int64_t db;
    const bool is_usual = take_usual_heading(&cursor, &line->unix_ns, &db);
    if (is_usual && take_usual_rest(line, (char *)cursor.at, cursor.end)) {
        line->db = (uint8_t)db;
        return true;
    }
    if (!(is_usual || take_heading(&cursor, &line->unix_ns, &db)) ||
        !take_client(&cursor, &line->client))
        return fail(err, "not a line of MONITOR's; expected SECONDS.MICROS [DB CLIENT] \"COMMAND\" "
                         "\"ARGUMENT\"...");
    if (memchr(text, '\x1b', length))
        return fail(err, "the line has a terminal's colour codes; give grep --color=never");
    if (db >= MAX_DATABASES)
        return fail(err, "database %lld is over the limit of %d", (long long)db, MAX_DATABASES - 1);
    line->db = (uint8_t)db;
    return take_arguments(cursor, line, err);
}

/* A command with a damaged start, or the second half of one that was wrapped. */
static bool is_part_of_command(struct text text)
{
    text = text_trim(text);
    struct cursor cursor = {text.bytes, text.bytes + text.length};
    int64_t seconds;
    return (take_digits(&cursor, MAX_SECOND_DIGITS, &seconds) == MAX_SECOND_DIGITS &&
            memchr(text.bytes, '"', text.length)) ||
           memmem(text.bytes, text.length, "] \"", 3) ||
           memmem(text.bytes, text.length, "\" \"", 3) ||
           (text.length && text.bytes[text.length - 1] == '"' &&
            (text.bytes[0] == '"' || !memchr(text.bytes, '"', text.length - 1)));
}

/* Only redis-cli writes an OK first. Without one, the first doubled escape has the rest of the
 * window looked through, and one that is not doubled settles the matter for good. */
static void judge_escaping(struct monitor_line *line, struct text text, const struct stream *stream)
{
    const enum escaping found = escaping_of(text.bytes, text.bytes + text.length);
    if (found == ESCAPING_UNKNOWN)
        return;
    const bool is_first = line->escaping == ESCAPING_UNKNOWN;
    line->escaping = found;
    if (is_first && found == ESCAPED_TWICE) {
        const char *end = stream->end;
        while (end > stream->at && end[-1] != stream->newline)
            end--;
        if (escaping_of(stream->at, end) == ESCAPED_ONCE)
            line->escaping = ESCAPED_ONCE;
    }
    line->lines_escaped_twice += line->escaping == ESCAPED_TWICE;
}

/* Whether the line stops before its last closing quote, perhaps with another program's words. */
static bool is_cut_short(struct text text)
{
    size_t quotes = 0;
    for (size_t i = 0; i < text.length; i += text.bytes[i] == '\\' ? 2 : 1)
        quotes += text.bytes[i] == '"';
    return quotes % 2 || text.bytes[text.length - 1] != '"';
}

/* For a last line that parses and has no newline. An editor may have dropped only that. */
static bool lacks_arguments(const struct monitor_line *line, struct text text)
{
    struct command_table commands = {{0}};
    command_table_fill(&commands);
    const struct redis_command *command = command_table_find(&commands, line->args);
    return text.bytes[text.length - 1] == ' ' ||
           (command && !command_takes(command, line->arg_count));
}

/* Where captures were joined, the next one's first line follows the cut. */
static bool runs_into_next_capture(struct text text)
{
    return text.length > 2 && memcmp(text.bytes + text.length - 2, "OK", 2) == 0;
}

/* Reads past a damaged line. If a command follows, that line's error stands. */
static bool check_nothing_follows(struct stream *stream, struct error *err)
{
    const uint64_t damaged_line = stream->line;
    for (size_t i = 0; i <= MAX_STRAYS_IN_A_ROW; i++) {
        struct text text;
        if (!stream_line(stream, MAX_COMMAND_BYTES, &text, err))
            return false;
        if (!text.bytes)
            return true;
        if (looks_right(text.bytes, text.length) || is_part_of_command(text))
            break;
    }
    stream->line = damaged_line;
    return false;
}

/* For a line that did not parse, and has its error in `err`. Returns whether to read on. */
static bool pass_over(struct monitor_line *line, struct text text, struct stream *stream,
                      size_t *strays_in_a_row, struct error *err)
{
    error_prefix(err, "'%s': ", text_excerpt(text).text);
    if (looks_right(text.bytes, text.length)) {
        line->cut_lines++;
        return is_cut_short(text) &&
               (runs_into_next_capture(text) || check_nothing_follows(stream, err));
    }
    if (text_is(text_trim(text), "OK") || text_is(text_trim(text), "+OK"))
        line->escaping = ESCAPED_ONCE;
    if (is_chatter(text.bytes, text.length))
        return true;
    if (!line->stray_lines++)
        line->first_stray = text_excerpt(text);
    return !is_part_of_command(text) && ++*strays_in_a_row <= MAX_STRAYS_IN_A_ROW;
}

bool monitor_line_next(struct monitor_line *line, struct trace *trace, struct error *err)
{
    struct stream *stream = &trace->stream;
    for (size_t strays_in_a_row = 0;;) {
        struct text text;
        if (!stream_line(stream, MAX_COMMAND_BYTES, &text, err))
            return false;
        if (!text.bytes) {
            trace->ended = true;
            return trace->clock.started || fail(err, "the file ends without any line of MONITOR's");
        }
        if (line->escaping != ESCAPED_ONCE)
            judge_escaping(line, text, stream);
        if (!parse_line(line, text.bytes, text.length, err)) {
            if (!pass_over(line, text, stream, &strays_in_a_row, err))
                return false;
        } else if (text.bytes + text.length == stream->end && lacks_arguments(line, text)) {
            line->cut_lines++;
        } else {
            return true;
        }
    }
}

void monitor_line_describe(const struct monitor_line *line, struct trace *trace)
{
    if (line->cut_lines)
        trace_note(trace, "The capture ends inside a line; that command was left out.");
    if (line->stray_lines)
        trace_note(trace, "Skipped lines that are not MONITOR's (%s), such as '%s'.",
                   format_count((double)line->stray_lines).text, line->first_stray.text);
    if (line->lines_escaped_twice)
        trace_note(trace,
                   "Lines with doubled escapes (%s) were decoded twice, as RedisInsight's logs "
                   "need. If this is redis-cli's own output, give it back its first line, OK.",
                   format_count((double)line->lines_escaped_twice).text);
}

void monitor_line_free(struct monitor_line *line)
{
    free(line->args);
    free(line->decoded);
}
