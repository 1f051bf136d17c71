#include "workloads/trace/csv/commands.h"

#include "core/base/array.h"
#include "workloads/trace/arguments.h"

#include <stdlib.h>
#include <string.h>

bool command_add(struct command_rows *rows, struct arg arg, struct error *err)
{
    if (!ARRAY_RESERVE(rows->args, rows->capacity, rows->count + 1))
        return fail(err, "out of memory");
    rows->args[rows->count++] = arg;
    return true;
}

bool command_add_word(struct command_rows *rows, const char *word, struct error *err)
{
    return command_add(rows, (struct arg){.bytes = word, .length = (uint32_t)strlen(word)}, err);
}

bool command_begin(struct command_rows *rows, const char *name, struct error *err)
{
    rows->count = 0;
    return command_add_word(rows, name, err);
}

bool command_end(struct command_rows *rows, struct trace *trace, const struct request *row,
                 const struct op_extras *extras, struct error *err)
{
    const struct redis_command *command =
        rows->count ? command_table_find(&rows->table, rows->args) : NULL;
    if (!command)
        return fail(err, "expected the name of a command that is modelled, after the colon");
    const struct sender_stamp stamp = {.request = {.time_ns = row->time_ns,
                                                   .flags = row->flags & (uint16_t)~OPTION_FLAGS,
                                                   .db = row->db,
                                                   .class_id = row->class_id},
                                       .origin_unix_ms = extras->has_origin
                                                             ? (int64_t)extras->origin_ms
                                                             : trace->clock.origin_ns / NS_PER_MS,
                                       .client = extras->client};
    bool is_rejected;
    return request_list_add(&trace->commands, command, rows->args, rows->count, &stamp,
                            &is_rejected, err) &&
           (!is_rejected || fail(err, "%s does not take these arguments", command->name));
}

static bool keep_text(struct command_rows *rows, struct text text, struct error *err)
{
    const size_t bytes = rows->text_bytes + text.length + 1;
    if (!ARRAY_RESERVE(rows->text, rows->text_capacity, bytes))
        return fail(err, "out of memory");
    memcpy(rows->text + rows->text_bytes, text.bytes, text.length);
    rows->text[bytes - 1] = ' ';
    rows->text_bytes = bytes;
    return true;
}

static bool add_kept_text(struct command_rows *rows, const struct request *row, struct error *err)
{
    char *const end = rows->text + rows->text_bytes;
    rows->text_bytes = 0;
    for (char *word = rows->text, *space; word < end; word = space + 1) {
        struct arg arg;
        space = memchr(word, ' ', (size_t)(end - word));
        if (space > word && !(argument_parse(word, (size_t)(space - word), row, &arg, err) &&
                              command_add(rows, arg, err)))
            return false;
    }
    return true;
}

/* A `set` row that tells its value's content is a SET, which can remember that. */
static bool add_set(struct command_rows *rows, const struct trace *trace, const struct request *row,
                    const struct op_extras *extras, struct error *err)
{
    static const struct {
        uint16_t flag;
        const char *word;
    } options[] = {{REQUEST_IF_ABSENT, "NX"},
                   {REQUEST_IF_PRESENT, "XX"},
                   {REQUEST_READS_OLD, "GET"},
                   {REQUEST_KEEP_TTL, "KEEPTTL"}};
    bool ok = command_begin(rows, "SET", err) && command_add(rows, key_of_row(row), err) &&
              (extras->value.length
                   ? keep_text(rows, extras->value, err) && add_kept_text(rows, row, err)
                   : command_add(rows, arg_of_payload(extras->digest, row->value_bytes), err));
    for (size_t i = 0; ok && i < COUNT_OF(options); i++)
        ok = !(row->flags & options[i].flag) || command_add_word(rows, options[i].word, err);
    if (!ok || !(row->flags & REQUEST_TTL))
        return ok;
    const bool is_absolute = row->flags & REQUEST_TTL_AT;
    const int64_t from_ms = is_absolute ? trace->clock.origin_ns / NS_PER_MS : 0;
    return command_add_word(rows, is_absolute ? "PXAT" : "PX", err) &&
           command_add(rows, arg_of_integer(from_ms + row->ttl_ms), err);
}

bool command_row_emit(struct command_rows *rows, struct trace *trace, const struct request *row,
                      struct text name, const struct op_extras *extras, struct error *err)
{
    if (row->op != OP_SET && !keep_text(rows, extras->arguments, err))
        return false;
    if (extras->is_partial)
        return true;
    rows->count = 0;
    if (!(row->op == OP_SET ? add_set(rows, trace, row, extras, err)
                            : add_kept_text(rows, row, err)) ||
        !command_end(rows, trace, row, extras, err))
        return false;
    /* Its other keys have had rows of their own, which know their names and classes. */
    struct request_list *list = &trace->commands;
    struct request request = list->items[list->count - 1].request;
    const bool has_several_parts = list->count > 1 && list->items[0].request.op != OP_KEY;
    list->count = 0;
    if (has_several_parts)
        return fail(err, "this command needs a row for each of its keys");
    if (request_names_key(&request) && request.key != row->key)
        return fail(err, "the row's key must be the command's last, which is written as @");
    request.flags = (request.flags & (uint16_t) ~(REQUEST_FILL | REQUEST_GUARDED)) |
                    (row->flags & (REQUEST_FILL | REQUEST_GUARDED));
    if (row->op != OP_SET && row->value_bytes)
        request.value_bytes = row->value_bytes;
    return trace_emit(trace, &request, name, err);
}

void command_rows_free(struct command_rows *rows)
{
    free(rows->args);
    free(rows->text);
}
