/* One key a line, as in the LIRS traces. Each is a fetch. */
#include "workloads/trace/numbered.h"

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
        const struct text name = text_trim(line);
        if (!name.length || (name.length == 1 && name.bytes[0] == '*'))
            continue;
        struct request request = {.op = OP_FETCH, .value_bytes = trace->value_bytes};
        if (!request_set_key(&request, name, err) || !trace_emit(trace, &request, name, err))
            return false;
    }
    return true;
}

const struct trace_format keys_format = {
    .about = {"keys", "one key a line"},
    .recognises = recognises,
    .open = open_bare_keys,
    .read = read_keys,
};
