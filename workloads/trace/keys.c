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
    .open = open_bare_keys,
    .read = read_keys,
};
