#include "workloads/trace/numbered.h"

#include <inttypes.h>
#include <stdio.h>

/* Undoes mix64 step by step; the constants are the inverses of its own, modulo 2^64. */
static uint64_t unmix64(uint64_t x)
{
    x = (x ^ x >> 31 ^ x >> 62) * UINT64_C(0x319642b2d24d8ec3);
    x = (x ^ x >> 27 ^ x >> 54) * UINT64_C(0x96de1b173f119089);
    return x ^ x >> 30 ^ x >> 60;
}

uint64_t number_of_key(uint64_t key)
{
    return unmix64(key) - unmix64(key_from_number(0, 0));
}

bool name_numbers(struct trace *trace, size_t first, struct error *err)
{
    for (size_t i = first; trace->wants_names && i < trace->batch->count; i++) {
        char name[MAX_DIGITS + 1];
        const int length =
            snprintf(name, sizeof name, "%" PRIu64, number_of_key(trace->batch->requests[i].key));
        if (!trace_keep_name(trace, i, (struct text){name, (size_t)length}, err))
            return false;
    }
    return true;
}

bool records_ready(struct trace *trace, size_t *count, struct error *err)
{
    struct stream *stream = &trace->stream;
    const size_t record_bytes = trace->format->record_bytes;
    if (!stream_fill(stream, record_bytes, err))
        return false;
    const size_t whole = stream_available(stream) / record_bytes;
    const size_t room = trace->room - trace->batch->count;
    *count = whole < room ? whole : room;
    trace->ended = !whole;
    if (whole || !stream_available(stream))
        return true;
    stream->line++;
    return fail(err,
                "the file ends after %zu of this record's %zu bytes; it is truncated, or not in "
                "the %s format",
                stream_available(stream), record_bytes, trace->format->about.name);
}

bool open_bare_keys(struct trace *trace, struct error *err)
{
    (void)err;
    trace->lacks_times = trace->lacks_sizes = trace->only_fetches = true;
    return true;
}
