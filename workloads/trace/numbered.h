/* For the formats whose keys are numbers, most of which are binary. The key 42 is the name "42". */
#ifndef WORKLOADS_TRACE_NUMBERED_H
#define WORKLOADS_TRACE_NUMBERED_H

#include "workloads/trace/digits.h"
#include "workloads/trace/format.h"

static inline struct request fetch_of_number(uint64_t number, uint32_t value_bytes)
{
    return (struct request){.key = key_from_number(0, number),
                            .key_bytes = digit_count(number),
                            .value_bytes = value_bytes,
                            .op = OP_FETCH};
}

/* The number that fetch_of_number turns into this key. */
uint64_t number_of_key(uint64_t key);

/* With wants_names, spells the keys of the batch's requests from `first` on. */
bool name_numbers(struct trace *trace, size_t first, struct error *err);

/* Turns a record into a request. A failure is reported at that record. */
typedef bool record_fn(struct trace *trace, const char *record, struct request *request,
                       struct error *err);

/* How many whole records are in the window and fit the batch; 0 sets trace->ended. */
bool records_ready(struct trace *trace, size_t *count, struct error *err);

/* A binary format's `read`. Always inlined, so that each format gets a loop of its own. */
static inline __attribute__((always_inline)) bool
read_records(struct trace *trace, size_t record_bytes, record_fn *decode, struct error *err)
{
    size_t count;
    if (!records_ready(trace, &count, err))
        return false;
    const size_t first = trace->batch->count;
    struct request *request = &trace->batch->requests[first];
    const char *record = trace->stream.at, *end = record + count * record_bytes;
    for (; record < end; record += record_bytes, request++)
        if (!decode(trace, record, request, err)) {
            trace->stream.line += (size_t)(record - trace->stream.at) / record_bytes + 1;
            return false;
        }
    trace->stream.at += count * record_bytes;
    trace->stream.line += count;
    trace->batch->count += count;
    return name_numbers(trace, first, err);
}

/* The `open` of a format that holds nothing but keys. */
bool open_bare_keys(struct trace *trace, struct error *err);

#endif
