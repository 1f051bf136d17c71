/* A trace as a source: the format parses a batch, then times are completed, the replay mode is
 * applied and the limits are kept. */
#include "core/base/array.h"
#include "workloads/io/decoder.h"
#include "workloads/trace/formats.h"
#include "workloads/trace/replay.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_RATE_PER_S = 1000, NOTE_BYTES = 1024 };

static const char *const replay_names[] = {"as-is", "refill", "fetch", NULL};

/* Bytes that are added at the end and taken from the front. */
struct queue {
    char *bytes;
    size_t taken;
    size_t length;
    size_t capacity;
};

struct waiting_request {
    struct request request;
    size_t name_length;
};

struct reader {
    struct trace trace;
    struct input_spec spec;
    char *name;
    struct queue waiting; /* of waiting_request */
    struct queue names;   /* end to end, in the order of their requests */
    struct refill refill;
    uint64_t unsized_fetches;
    double step_ns; /* between requests, in a trace without times */
    int64_t count;
    bool cut_short; /* by --requests or --duration */
    bool finished;
    struct batch first; /* read on opening, since it decides the start time */
    char notes[MAX_NOTES][NOTE_BYTES];
};

static bool queue_add(struct queue *queue, const void *bytes, size_t length, struct error *err)
{
    if (!ARRAY_RESERVE(queue->bytes, queue->capacity, queue->length + length + 1))
        return fail(err, "out of memory");
    if (length)
        memcpy(queue->bytes + queue->length, bytes, length);
    queue->length += length;
    return true;
}

static const char *queue_take(struct queue *queue, size_t length)
{
    queue->taken += length;
    return queue->bytes + queue->taken - length;
}

/* Waits until half is taken, so that draining a long queue stays linear. */
static void queue_compact(struct queue *queue)
{
    if (!queue->taken || queue->taken < queue->length / 2)
        return;
    queue->length -= queue->taken;
    memmove(queue->bytes, queue->bytes + queue->taken, queue->length);
    queue->taken = 0;
}

bool trace_keep_name(struct trace *trace, size_t index, struct text name, struct error *err)
{
    trace->batch->names[index].length = name.length;
    return queue_add(&((struct reader *)trace)->names, name.bytes, name.length, err);
}

bool trace_emit(struct trace *trace, const struct request *request, struct text name,
                struct error *err)
{
    struct batch *batch = trace->batch;
    if (batch->count < trace->room) {
        batch->requests[batch->count++] = *request;
        return !trace->wants_names || trace_keep_name(trace, batch->count - 1, name, err);
    }
    struct reader *reader = (struct reader *)trace;
    const struct waiting_request waiting = {*request, name.length};
    return queue_add(&reader->waiting, &waiting, sizeof waiting, err) &&
           (!trace->wants_names || queue_add(&reader->names, name.bytes, name.length, err));
}

bool trace_emit_commands(struct trace *trace, struct error *err)
{
    struct request_list *list = &trace->commands;
    for (const struct named_request *item = list->items; list->count; item++, list->count--)
        if (!trace_emit(trace, &item->request, (struct text){item->name.bytes, item->name.length},
                        err))
            return false;
    return true;
}

void trace_note(struct trace *trace, const char *format, ...)
{
    struct source_info *info = &trace->source.info;
    if (info->note_count == MAX_NOTES)
        return;
    char *note = ((struct reader *)trace)->notes[info->note_count];
    va_list args;
    va_start(args, format);
    vsnprintf(note, NOTE_BYTES, format, args);
    va_end(args);
    info->notes[info->note_count++] = note;
}

static bool locate_error(const struct reader *reader, struct error *err)
{
    const struct trace *trace = &reader->trace;
    decoder_blame_archive(trace->stream.decoder, err);
    if (!trace->stream.line)
        error_prefix(err, "%s: ", reader->name);
    else if (trace->format->record_bytes)
        error_prefix(err, "%s: record %" PRIu64 ": ", reader->name, trace->stream.line);
    else
        error_prefix(err, "%s:%" PRIu64 ": ", reader->name, trace->stream.line);
    return false;
}

static bool is_drained(const struct reader *reader)
{
    return reader->cut_short ||
           (reader->trace.ended && reader->waiting.taken == reader->waiting.length);
}

static bool parse_batch(struct reader *reader, struct batch *batch, struct error *err)
{
    struct trace *trace = &reader->trace;
    queue_compact(&reader->waiting);
    queue_compact(&reader->names);
    /* Waiting requests need their arguments, which can be dropped only between whole batches. */
    const bool has_arguments =
        trace->commands.chunks && reader->waiting.taken < reader->waiting.length;
    if (!has_arguments)
        request_list_clear(&trace->commands);
    while (batch->count < trace->room && reader->waiting.taken < reader->waiting.length) {
        struct waiting_request waiting;
        memcpy(&waiting, queue_take(&reader->waiting, sizeof waiting), sizeof waiting);
        batch->names[batch->count].length = waiting.name_length;
        batch->requests[batch->count++] = waiting.request;
    }
    while (batch->count < trace->room && !trace->ended && !has_arguments)
        if (!trace->format->read(trace, err))
            return false;
    if (trace->wants_names)
        for (size_t i = 0; i < batch->count; i++)
            batch->names[i].bytes = queue_take(&reader->names, batch->names[i].length);
    return true;
}

static bool space_evenly(const struct reader *reader, struct batch *batch, struct error *err)
{
    const double step_ns = reader->step_ns;
    if ((double)(reader->count + (int64_t)batch->count - 1) * step_ns > (double)MAX_TIME_NS)
        return fail(err, "at this --rate the trace lasts more than 100 years");
    int64_t index = reader->count;
    for (struct request *request = batch->requests, *end = request + batch->count; request < end;)
        request++->time_ns = (int64_t)((double)index++ * step_ns);
    return true;
}

/* Inference needs times and writes, and would lose a file's own classes. A read that has a size
 * says what it found, and what a fill would store. */
static bool tells_own_fills(const struct trace *trace, const struct batch *first)
{
    if (!trace->format->takes_columns)
        return false;
    bool has_sized_read = false, has_write = false;
    for (const struct request *row = first->requests; row < first->requests + first->count; row++) {
        has_sized_read |= row->op == OP_FETCH || (row->op == OP_GET && row->value_bytes);
        has_write |= !request_is_read(row) && request_names_key(row);
    }
    return has_sized_read || !has_write || trace->lacks_times || trace->source.info.class_count;
}

static bool next_batch(struct reader *reader, struct batch *batch, struct error *err)
{
    struct trace *trace = &reader->trace;
    const struct input_spec *spec = &reader->spec;
    trace->batch = batch;
    trace->room = BATCH_LENGTH;
    if (spec->requests != NOT_GIVEN && spec->requests - reader->count < BATCH_LENGTH)
        trace->room = (size_t)(spec->requests - reader->count);
    if (!parse_batch(reader, batch, err))
        return false;
    if (trace->replay == REPLAY_FETCH && !trace->only_fetches)
        reader->unsized_fetches += replay_fetch(batch, trace->value_bytes);
    if (trace->lacks_times && !space_evenly(reader, batch, err))
        return false;
    while (spec->duration_ns != NOT_GIVEN && batch->count &&
           batch->requests[batch->count - 1].time_ns > spec->duration_ns) {
        batch->count--;
        reader->cut_short = true;
    }
    if (!reader->count && trace->source.info.needs_inference && tells_own_fills(trace, batch)) {
        trace->source.info.needs_inference = false;
        trace->replay = REPLAY_REFILL;
    }
    reader->count += (int64_t)batch->count;
    reader->cut_short |= reader->count == spec->requests;
    return trace->replay != REPLAY_REFILL || trace->only_fetches ||
           replay_refill(&reader->refill, trace, err);
}

static void finish(struct reader *reader)
{
    struct trace *trace = &reader->trace;
    reader->finished = true;
    trace_describe_clock(trace);
    refill_describe(&reader->refill, trace);
    if (reader->unsized_fetches)
        trace_note(trace, "%s requests had no size, and fetch %s bytes (--value-size).",
                   format_count((double)reader->unsized_fetches).text,
                   format_count(trace->value_bytes).text);
    format_finish(trace);
}

static double progress_of(const struct reader *reader)
{
    const double of_file = decoder_progress(reader->trace.stream.decoder);
    const double of_limit = reader->spec.requests > 0
                                ? (double)reader->count / (double)reader->spec.requests
                                : NOT_GIVEN;
    return of_file > of_limit ? of_file : of_limit;
}

static bool read_on(struct source *self, struct batch *batch, struct error *err)
{
    struct reader *reader = (struct reader *)self;
    batch->count = 0;
    while (!batch->count && !is_drained(reader))
        if (!next_batch(reader, batch, err))
            return locate_error(reader, err);
    if (is_drained(reader) && !reader->finished) {
        if (!trace_check_order(&reader->trace, err))
            return locate_error(reader, err);
        finish(reader);
    }
    self->progress = reader->finished ? 1 : progress_of(reader);
    return true;
}

static bool read_first(struct source *self, struct batch *batch, struct error *err)
{
    (void)err;
    *batch = ((struct reader *)self)->first;
    self->read = read_on;
    return true;
}

static void close_reader(struct source *self)
{
    struct reader *reader = (struct reader *)self;
    if (reader->trace.state && reader->trace.format->close)
        reader->trace.format->close(&reader->trace);
    free(reader->trace.state);
    stream_close(&reader->trace.stream);
    refill_destroy(&reader->refill);
    request_list_free(&reader->trace.commands);
    free(reader->waiting.bytes);
    free(reader->names.bytes);
    free(reader->name);
    free(reader);
}

static bool check_spec(const struct input_spec *spec, struct error *err)
{
    const char *misplaced = spec->keys != NOT_GIVEN     ? "--keys"
                            : spec->skew != NOT_GIVEN   ? "--skew"
                            : spec->ttl_ns != NOT_GIVEN ? "--ttl"
                                                        : NULL;
    if (misplaced)
        return fail_usage(err, "%s shapes a synthetic workload, and does not apply to --trace",
                          misplaced);
    if (spec->rate_per_s != NOT_GIVEN && !(spec->rate_per_s > 1e-9))
        return fail_usage(err, "--rate must be above 0");
    if (spec->value_bytes > MAX_VALUE_BYTES)
        return fail_usage(err, "--value-size is above the limit of 512 MiB");
    return true;
}

static void note_assumptions(struct reader *reader)
{
    struct trace *trace = &reader->trace;
    if (trace->replay == REPLAY_FETCH && !trace->only_fetches)
        trace_note(trace, "Replay mode fetch: every request reads its key, and on a miss writes it "
                          "with no TTL.");
    if (trace->replay == REPLAY_AS_IS && trace->format->default_replay != REPLAY_AS_IS)
        trace_note(trace,
                   "Replay mode as-is: a missed key stays missing until the trace writes it.");
    if (trace->lacks_times)
        trace_note(trace, "The trace has no times; assumed %.10g requests a second (--rate).",
                   NS_PER_S / reader->step_ns);
    else if (reader->spec.rate_per_s != NOT_GIVEN)
        trace_note(trace, "The trace has its own times, so --rate was not used.");
    if (trace->lacks_sizes)
        trace_note(trace, "The trace has no sizes; assumed values of %s bytes (--value-size).",
                   format_count(trace->value_bytes).text);
    else if (reader->spec.value_bytes != NOT_GIVEN)
        trace_note(trace, "The trace has its own sizes; --value-size only fills gaps in them.");
}

static bool open_format(struct reader *reader, size_t replay, struct error *err)
{
    struct trace *trace = &reader->trace;
    const struct input_spec *spec = &reader->spec;
    if (!stream_open(&trace->stream, spec->trace, err) || !format_settle(trace, err))
        return false;
    const struct trace_format *format = trace->format;
    if (!format->takes_columns && (spec->columns || spec->time_unit || spec->date_order))
        return fail_usage(err, "%s applies to CSV, and not to the %s format",
                          spec->columns     ? "--columns"
                          : spec->time_unit ? "--time-unit"
                                            : "--date-order",
                          format->about.name);
    trace->replay = spec->replay ? (enum replay_mode)replay : format->default_replay;
    trace->source.info.format = format->about.name;
    trace->source.info.replay = replay_names[trace->replay];
    if (spec->infers_fills &&
        (strcmp(format->about.name, "monitor") == 0
             ? !spec->replay || trace->replay == REPLAY_REFILL
             : strcmp(format->about.name, "csv") == 0 && trace->replay == REPLAY_REFILL)) {
        trace->replay = REPLAY_AS_IS;
        trace->source.info.replay = replay_names[REPLAY_REFILL];
        trace->source.info.needs_inference = trace->wants_names = true;
    }
    trace->state = calloc(1, format->state_bytes + 1);
    if (!trace->state)
        return fail(err, "out of memory");
    return !format->open || format->open(trace, err);
}

static bool start(struct reader *reader, struct error *err)
{
    struct trace *trace = &reader->trace;
    const struct input_spec *spec = &reader->spec;
    size_t replay = 0;
    if (!check_spec(spec, err) ||
        (spec->format && !format_find(spec->format, &trace->format, err)) ||
        (spec->replay &&
         !name_find("replay mode", spec->replay, name_in_array, replay_names, &replay, err)))
        return false;
    reader->name = strdup(strcmp(spec->trace, "-") == 0 ? "standard input" : spec->trace);
    if (!reader->name)
        return fail(err, "out of memory");
    trace->source.info.name = reader->name;
    if (!open_format(reader, replay, err))
        return locate_error(reader, err);
    note_assumptions(reader);
    if (!read_on(&trace->source, &reader->first, err))
        return false;
    return reader->first.count || reader->cut_short ||
           fail(err, "%s: the trace is empty: it holds no requests", reader->name);
}

struct source *trace_open(const struct input_spec *spec, struct error *err)
{
    struct reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        error_set(err, false, "out of memory");
        return NULL;
    }
    reader->spec = *spec;
    reader->step_ns = NS_PER_S / (spec->rate_per_s > 0 ? spec->rate_per_s : DEFAULT_RATE_PER_S);
    reader->trace = (struct trace){
        .source = {.read = read_first,
                   .close = close_reader,
                   .info = {.start_unix_ns = NOT_GIVEN, .duration_ns = NOT_GIVEN}},
        .spec = &reader->spec,
        .value_bytes =
            spec->value_bytes == NOT_GIVEN ? DEFAULT_VALUE_BYTES : (uint32_t)spec->value_bytes,
        .wants_names = spec->wants_names,
        .commands.is_verbatim = spec->wants_commands,
        .clock = {.latest_ns = INT64_MAX},
    };
    if (start(reader, err))
        return &reader->trace.source;
    close_reader(&reader->trace.source);
    return NULL;
}
