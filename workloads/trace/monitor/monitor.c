/* The output of redis-cli MONITOR: every command that a server ran, without the replies. */
#include "core/request/digits.h"
#include "workloads/trace/monitor/atomic.h"
#include "workloads/trace/monitor/tally.h"

#include <string.h>

enum { MAX_TITLE_LINES = 16, SPELLING_BITS = 8, SPELLING_BYTES = 16 };

/* A command's name as the capture last had it, padded with zeros. */
struct spelling {
    uint64_t first, second;
    uint32_t length;
    const struct redis_command *command;
};

struct monitor {
    struct monitor_line line;
    struct command_table commands;
    struct spelling spellings[1 << SPELLING_BITS];
    struct atomic_blocks blocks;
    struct name_tally skipped, failed;
};

static bool monitor_recognises(struct text head)
{
    struct text line, rest = head;
    /* All that an idle server gives. */
    if (text_next_line(&rest, &line) && text_is(line, "OK") && !text_next_line(&rest, &line))
        return true;
    for (size_t i = 0; i <= MAX_TITLE_LINES && text_next_line(&head, &line); i++)
        if (monitor_line_is_within(line.bytes, line.length))
            return true;
    return false;
}

static bool monitor_open(struct trace *trace, struct error *err)
{
    (void)err;
    command_table_fill(&((struct monitor *)trace->state)->commands);
    return true;
}

/* Comparing names letter by letter would mispredict for each line. */
static const struct redis_command *command_named(struct monitor *monitor, const struct arg *name)
{
    if (name->length > SPELLING_BYTES)
        return command_table_find(&monitor->commands, name);
    const size_t in_first = (size_t)least_of(name->length, 8);
    const uint64_t first = load_le64(name->bytes) & ~last_bytes_mask(8 - in_first);
    const uint64_t second =
        load_le64(name->bytes + 8) & ~last_bytes_mask(8 + in_first - name->length);
    struct spelling *known = &monitor->spellings[mix64(first + second) >> (64 - SPELLING_BITS)];
    if (known->first != first || known->second != second || known->length != name->length)
        *known = (struct spelling){first, second, name->length,
                                   command_table_find(&monitor->commands, name)};
    return known->command;
}

static void note_if_later(struct source_info *info, const struct redis_command *command)
{
    if (server_is_since(server_at(0), command->since) && !command->since.valkey)
        return;
    size_t at = 0;
    while (at < info->later_command_count && info->later_commands[at] != command->name)
        at++;
    if (at == info->later_command_count && at < MAX_LATER_COMMANDS)
        info->later_commands[info->later_command_count++] = command->name;
}

/* A command that is unknown or that fails still takes its turn, and may set off an eviction. */
static bool add_line(struct trace *trace, bool *may_allocate, struct error *err)
{
    struct monitor *monitor = trace->state;
    const struct monitor_line *line = &monitor->line;
    struct sender_stamp stamp = {.request = {.db = line->db, .op = OP_PING}};
    if (!trace_time(trace, line->unix_ns, &stamp.request.time_ns, err))
        return false;
    stamp.origin_unix_ms = trace->clock.origin_ns / NS_PER_MS;
    const struct redis_command *command = command_named(monitor, line->args);
    atomic_stamp(&monitor->blocks, line, command, &stamp);
    if (!command) {
        tally_add(&monitor->skipped, line->args);
        return request_list_put(&trace->commands, &stamp.request, (struct key_name){0}, err);
    }
    if (command->since.redis || command->since.valkey)
        note_if_later(&trace->source.info, command);
    *may_allocate |= stamp.request.flags & REQUEST_QUEUED && command->traits & DENY_OOM;
    bool is_rejected;
    if (!request_list_add(&trace->commands, command, line->args, line->arg_count, &stamp,
                          &is_rejected, err))
        return false;
    if (is_rejected)
        tally_add(&monitor->failed, line->args);
    return true;
}

/* Reads a line, or a transaction to its end, since all of it decides whether it is refused. */
static bool monitor_read(struct trace *trace, struct error *err)
{
    struct monitor *monitor = trace->state;
    struct request_list *list = &trace->commands;
    list->drops_names = !trace->wants_names;
    bool may_allocate = false;
    do {
        if (!monitor_line_next(&monitor->line, trace, err) ||
            (!trace->ended && !add_line(trace, &may_allocate, err)))
            return false;
    } while (monitor->blocks.executing && !trace->ended);
    for (size_t i = 0; may_allocate && i < list->count; i++) {
        uint16_t *flags = &list->items[i].request.flags;
        *flags |=
            *flags & REQUEST_QUEUED && !(*flags & REQUEST_CONTINUES) ? REQUEST_GROWS_LATER : 0;
    }
    return trace_emit_commands(trace, err);
}

static void monitor_finish(struct trace *trace)
{
    struct monitor *monitor = trace->state;
    monitor_line_describe(&monitor->line, trace);
    tally_describe(&monitor->skipped, "Skipped, as not modelled,", trace);
    tally_describe(&monitor->failed, "Redis would have rejected the arguments of", trace);
}

static void monitor_close(struct trace *trace)
{
    monitor_line_free(&((struct monitor *)trace->state)->line);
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
