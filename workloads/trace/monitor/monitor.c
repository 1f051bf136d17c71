/* The output of redis-cli MONITOR: every command that a server ran, without the replies. */
#include "workloads/trace/monitor/atomic.h"
#include "workloads/trace/monitor/catalogue.h"

#include <stdlib.h>
#include <string.h>

/* A line holds whole values, with up to four characters for each byte. */
enum { MAX_COMMAND_BYTES = 256 * 1024 * 1024, MAX_TITLE_LINES = 16 };

struct monitor {
    struct monitor_line line;
    struct translation translation;
    struct catalogue catalogue;
    struct atomic_blocks blocks;
    struct name_tally estimated, skipped, failed;
    size_t title_lines;
};

static bool monitor_recognises(struct text head)
{
    struct text line, rest = head;
    /* All that an idle server gives. */
    if (text_next_line(&rest, &line) && text_is(line, "OK") && !text_next_line(&rest, &line))
        return true;
    for (size_t i = 0; i <= MAX_TITLE_LINES && text_next_line(&head, &line); i++)
        if (monitor_line_looks_right(line.bytes, line.length))
            return true;
    return false;
}

static bool monitor_open(struct trace *trace, struct error *err)
{
    (void)err;
    catalogue_fill(&((struct monitor *)trace->state)->catalogue);
    return true;
}

static bool has_arity(const struct command *command, size_t arg_count)
{
    return command->arity < 0 ? arg_count >= (size_t)-command->arity
                              : arg_count == (size_t)command->arity;
}

/* A command that is unknown or that fails still takes its turn, and may set off an eviction. */
static void translate(struct monitor *monitor, const struct command *command)
{
    struct translation *t = &monitor->translation;
    t->command = command;
    t->args = monitor->line.args;
    t->arg_count = monitor->line.arg_count;
    t->db = monitor->line.db;
    t->highest_db = t->db > t->highest_db ? t->db : t->highest_db;
    t->count = 0;
    t->estimated = command && command->traits & ESTIMATED;
    if (command && has_arity(command, t->arg_count))
        command->translate(t);
    if (!t->count) {
        tally_add(command ? &monitor->failed : &monitor->skipped, t->args[0]);
        no_key(t);
    } else if (t->estimated) {
        tally_add(&monitor->estimated, t->args[0]);
    }
}

static bool emit_line(struct trace *trace, struct error *err)
{
    struct monitor *monitor = trace->state;
    struct translation *t = &monitor->translation;
    int64_t time_ns;
    if (!trace_time(trace, monitor->line.unix_ns, &time_ns, err))
        return false;
    t->start_unix_ms = trace->clock.origin_ns / NS_PER_MS;
    const struct command *command = catalogue_find(&monitor->catalogue, monitor->line.args[0]);
    translate(monitor, command);
    if (t->problem)
        return fail(err, "%s", t->problem);
    const bool continues = atomic_continues(&monitor->blocks, monitor->line.client,
                                            command ? command->traits : 0, &time_ns);
    for (size_t i = 0; i < t->count; i++) {
        struct named_request *named = &t->requests[i];
        named->request.time_ns = time_ns;
        named->request.flags |= continues || i > 0 ? REQUEST_CONTINUES : 0;
        if (!trace_emit(trace, &named->request,
                        (struct text){named->name.bytes, named->name.length}, err))
            return false;
    }
    return true;
}

/* A prompt or a heading may stand above the capture, but a damaged command may not. */
static bool is_title(struct trace *trace, struct text line)
{
    struct monitor *monitor = trace->state;
    return !trace->clock.started && !memmem(line.bytes, line.length, "] \"", 3) &&
           monitor->title_lines++ < MAX_TITLE_LINES;
}

static bool monitor_read(struct trace *trace, struct error *err)
{
    struct monitor *monitor = trace->state;
    struct text line;
    if (!stream_line(&trace->stream, MAX_COMMAND_BYTES, &line, err))
        return false;
    if (!line.bytes) {
        trace->ended = true;
        return trace->clock.started || fail(err, "the file ends without any line of MONITOR's");
    }
    if (monitor_line_parse(&monitor->line, line.bytes, line.length, err))
        return emit_line(trace, err);
    if (!monitor_line_looks_right(line.bytes, line.length) &&
        (monitor_line_is_chatter(line.bytes, line.length) || is_title(trace, line)))
        return true;
    error_prefix(err, "'%s': ", text_excerpt(line).text);
    return false;
}

static void monitor_finish(struct trace *trace)
{
    struct monitor *monitor = trace->state;
    tally_describe(&monitor->estimated, "Estimated the effect of", trace);
    tally_describe(&monitor->skipped, "Skipped, as not modelled,", trace);
    tally_describe(&monitor->failed, "Redis would have rejected the arguments of", trace);
}

static void monitor_close(struct trace *trace)
{
    struct monitor *monitor = trace->state;
    monitor_line_free(&monitor->line);
    free(monitor->translation.requests);
}

const struct trace_format monitor_format = {
    .about = {"monitor", "the output of redis-cli MONITOR"},
    .default_replay = REPLAY_AS_IS,
    .state_bytes = sizeof(struct monitor),
    .recognises = monitor_recognises,
    .open = monitor_open,
    .read = monitor_read,
    .finish = monitor_finish,
    .close = monitor_close,
};
