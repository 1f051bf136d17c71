#include "workloads/trace/formats.h"

#include <string.h>

/* Where several recognise a file, the first wins. */
#define FORMATS(X) \
    X(monitor_format) \
    X(meta_format) \
    X(twitter_format) \
    X(csv_format) \
    X(arc_format) \
    X(keys_format) \
    X(oracle_general_format) \
    X(twr_format) \
    X(cache2k_format) \
    X(scarab_format)

#define DECLARE(format) extern const struct trace_format format;
#define ADDRESS(format) &(format),
FORMATS(DECLARE)
static const struct trace_format *const formats[] = {FORMATS(ADDRESS) NULL};

enum { TEXT_SAMPLE_BYTES = 4096, TAR_MAGIC_AT = 257 };

const struct named_value *trace_format_at(size_t index)
{
    return index < COUNT_OF(formats) - 1 ? &formats[index]->about : NULL;
}

static const char *format_name_at(const void *list, size_t index)
{
    (void)list;
    return formats[index] ? formats[index]->about.name : NULL;
}

bool format_find(const char *name, const struct trace_format **format, struct error *err)
{
    size_t index;
    if (!name_find("trace format", name, format_name_at, NULL, &index, err))
        return false;
    *format = formats[index];
    return true;
}

static bool has_at(struct text text, size_t offset, const char *bytes, size_t length)
{
    return text.length >= offset + length && memcmp(text.bytes + offset, bytes, length) == 0;
}

static bool is_control(char c)
{
    return (unsigned char)c < ' ' && c != '\t' && c != '\n' && c != '\r';
}

/* Keys may hold any byte, so a few control characters do not make a file binary. Random bytes have
 * 11% of them, and small numbers far more. */
static bool looks_binary(struct text head)
{
    const size_t length = head.length < TEXT_SAMPLE_BYTES ? head.length : TEXT_SAMPLE_BYTES;
    size_t controls = 0;
    for (size_t i = 0; i < length; i++)
        controls += is_control(head.bytes[i]);
    return controls * 20 > length;
}

static bool is_plain_text(struct text head)
{
    for (size_t i = 0; i < head.length; i++)
        if (is_control(head.bytes[i]))
            return false;
    return head.length >= 64 || memchr(head.bytes, '\n', head.length);
}

static bool is_utf16(struct text head)
{
    return (has_at(head, 0, "\xff\xfe", 2) && has_at(head, 3, "", 1) && has_at(head, 5, "", 1) &&
            head.bytes[2] && head.bytes[4]) ||
           (has_at(head, 0, "\xfe\xff\0", 3) && has_at(head, 4, "", 1) && head.bytes[3]);
}

/* Its lines would pass for keys. */
static bool is_server_info(struct text head)
{
    struct text line;
    if (!text_next_line(&head, &line) || !text_is(line, "# Server"))
        return false;
    return text_next_line(&head, &line) && memchr(line.bytes, ':', line.length);
}

static bool recognises(const struct trace_format *format, struct text head)
{
    return format->recognises && format->recognises(head);
}

/* Such a file is text, however many of its keys are binary. */
static bool starts_with_header(struct text head)
{
    struct text line;
    if (!text_next_line(&head, &line))
        return false;
    for (size_t i = 0; i < line.length; i++)
        if (is_control(line.bytes[i]))
            return false;
    return recognises(&csv_format, line);
}

static const struct trace_format *detect(struct text head, bool binary, bool with_columns)
{
    const bool text = is_plain_text(head);
    for (const struct trace_format *const *format = formats; *format; format++)
        if (((*format)->record_bytes ? !text : !binary) && recognises(*format, head) &&
            (!with_columns || (*format)->takes_columns))
            return *format;
    return with_columns ? &csv_format : NULL;
}

static bool check_given(const struct trace_format *given, struct text head, bool binary,
                        struct error *err)
{
    if (recognises(given, head) && !(given->record_bytes && is_plain_text(head)))
        return true;
    const struct trace_format *found = detect(head, binary, false);
    if (found)
        return fail(err, "this looks like the %s format, not %s; try --format %s",
                    found->about.name, given->about.name, found->about.name);
    if (given->record_bytes && is_plain_text(head))
        return fail(err, "this is a text file, and the %s format is binary", given->about.name);
    if (binary && !given->record_bytes)
        return fail(err, "this is a binary file, and the %s format is text", given->about.name);
    return true;
}

bool format_settle(struct trace *trace, struct error *err)
{
    struct stream *stream = &trace->stream;
    if (!stream_fill(stream, HEAD_BYTES, err))
        return false;
    struct text head = stream_head(stream), line;
    const bool given_binary = trace->format && trace->format->record_bytes;
    if (!given_binary && is_utf16(head) && !detect(head, true, false))
        return fail(err, "this is UTF-16 text; save it as UTF-8");
    if (!given_binary) {
        stream->at += head.length - text_without_bom(head).length;
        head = stream_head(stream);
    }
    struct text rest = head;
    if (!head.length || (!given_binary && stream->ended && !text_next_line(&rest, &line)))
        return fail(err, "the file is empty");
    if (!memchr(head.bytes, '\n', head.length) && memchr(head.bytes, '\r', head.length))
        stream->newline = '\r';

    const bool has_header = starts_with_header(head);
    if (!has_header &&
        (has_at(head, TAR_MAGIC_AT, "ustar\0", 6) || has_at(head, TAR_MAGIC_AT, "ustar  \0", 8)))
        return fail(err, "this is a tar archive; unpack the trace first");
    if (is_server_info(head))
        return fail(err,
                    "this is the output of INFO, which holds no requests; give it as --config");
    const bool binary = !has_header && looks_binary(head),
               with_columns = trace->spec->columns != NULL;
    if (trace->format && with_columns && trace->format->takes_columns && !binary)
        return true;
    if (trace->format)
        return check_given(trace->format, head, binary, err);
    trace->format = detect(head, binary, with_columns && !binary);
    if (!trace->format && binary)
        return fail(err, "this is a binary file that does not tell its format; give --format");
    if (!trace->format)
        trace->format = &csv_format;
    return true;
}
