/* One key a line, as in the LIRS traces. Each is a fetch. */
#include "workloads/trace/numbered.h"
#include "workloads/trace/window_key.h"

#include <string.h>

enum { SAMPLED_LINES = 100 };

/* Keys may hold anything, but a file with separators in most lines is more likely a table. */
static bool recognises(struct text head)
{
    size_t lines = 0, plain = 0;
    for (struct text line; lines < SAMPLED_LINES && text_next_line(&head, &line); lines++) {
        size_t length = 0;
        while (length < line.length && !strchr(",;\t \"", line.bytes[length]))
            length++;
        plain += length == line.length;
    }
    return plain * 2 > lines;
}

static size_t count_byte(struct text line, char byte)
{
    size_t count = 0;
    for (size_t i = 0; i < line.length; i++)
        count += line.bytes[i] == byte;
    return count;
}

/* Whether the first lines all have as many of a separator. */
static bool is_table(struct text head, char separator)
{
    size_t lines = 0, count = 0;
    for (struct text line; lines < SAMPLED_LINES && text_next_line(&head, &line); lines++) {
        /* The head's last line may be cut short. */
        if (lines && head.length && count_byte(line, separator) != count)
            return false;
        count = lines ? count : count_byte(line, separator);
    }
    return lines > 1 && count > 0;
}

static bool open_keys(struct trace *trace, struct error *err)
{
    struct text head = stream_head(&trace->stream), first;
    if (is_table(head, ',') || is_table(head, ';') || is_table(head, '\t'))
        return fail(err, "this looks like a table, not one key a line; try --format csv with "
                         "--columns key=NAME or key=NUMBER");
    if (text_next_line(&head, &first) && text_is(first, "key")) {
        trace->stream.at += first.bytes + first.length - trace->stream.at;
        trace_note(trace, "The first line, 'key', was taken as a header.");
    }
    return open_bare_keys(trace, err);
}

static inline bool add_key(struct trace *trace, struct text name, struct error *err)
{
    if (name.length <= 1 && (!name.length || name.bytes[0] == '*'))
        return true;
    if (name.length > MAX_KEY_BYTES)
        return fail_long_key(name, err);
    struct batch *batch = trace->batch;
    set_fetch(&batch->requests[batch->count++], key_in_window(trace->state, name),
              (uint16_t)name.length, trace->value_bytes);
    return !trace->wants_names || trace_keep_name(trace, batch->count - 1, name, err);
}

static bool read_keys(struct trace *trace, struct error *err)
{
    while (trace->batch->count < trace->room) {
        struct text line;
        if (!stream_line(&trace->stream, MAX_LINE_BYTES, &line, err))
            return false;
        if (!line.bytes) {
            trace->ended = true;
            break;
        }
        if (!add_key(trace, text_trim(line), err))
            return false;
    }
    return true;
}

const struct trace_format keys_format = {
    .about = {"keys", "one key a line"},
    .state_bytes = sizeof(struct stem_cache),
    .recognises = recognises,
    .open = open_keys,
    .read = read_keys,
};
