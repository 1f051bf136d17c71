/* Takes a capture and its snapshot in. Most commands differ from others only in their key and time,
 * so a request is kept as those two and a shape that it shares. */
#include "workloads/application/model.h"

#include "core/command/table.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* A snapshot tells its time to the second, rounded down. */
#define FRESH_WITHIN_NS (2 * NS_PER_S)

enum { NOTE_BYTES = 512, DEFAULT_BYTES = 100 };

static const char *keep_text(struct application *app, const char *text)
{
    const size_t bytes = text ? strlen(text) + 1 : 0;
    return text ? memcpy(allocate(&app->allocator, bytes, 1), text, bytes) : NULL;
}

void application_note(struct application *app, const char *format, ...)
{
    char note[NOTE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(note, sizeof note, format, args);
    va_end(args);
    if (app->info.note_count < MAX_NOTES)
        app->info.notes[app->info.note_count++] = keep_text(app, note);
}

uint64_t *id_in(struct application *app, struct key_map *map, uint64_t key)
{
    struct error unused;
    map->value_bytes = sizeof(uint64_t);
    if (map->count + 1 >= map->capacity / 4 * 3 && !key_map_reserve(map, 1, &unused))
        allocator_give_up(&app->allocator);
    return key_map_add(map, key);
}

static enum role role_of(const struct request *request, enum operation outline, bool keeps_keys)
{
    const bool writes = request_has_argv(request) && request->argv->command->traits & WRITES;
    if (keeps_keys || !request_names_key(request))
        return request_is_read(request) || !request_names_key(request) ? ROLE_NONE : ROLE_CHANGE;
    switch (outline) {
    case OP_GET:
        return writes && !request->argv->command->plain ? ROLE_CHANGE : ROLE_READ;
    case OP_PEEK:
    case OP_GETEX:
        return ROLE_READ;
    case OP_SET:
        return ROLE_STORE;
    case OP_INCR:
    case OP_APPEND:
        return ROLE_ADD;
    case OP_EXPIRE:
        return ROLE_EXPIRE;
    case OP_DEL:
    case OP_GETDEL:
        return ROLE_DELETE;
    default:
        return ROLE_CHANGE;
    }
}

/* Of a string, only a number's content is worth keeping, and a condition on the old content. */
static bool needs_arguments(const struct request *request, const struct request *outline)
{
    const struct argv *argv = request->argv;
    if (!argv->command->plain || (argv->command->run && outline->op != OP_SET))
        return true;
    if (outline->op == OP_GET || !argv->command->run)
        return outline->op == OP_GET;
    for (uint32_t at = 3; at < argv->count; at++)
        if (at != argv->command->value_at && argv->args[at].bytes &&
            (argv->args[at].bytes[0] | ' ') == 'i')
            return true;
    double unused;
    return arg_real(&argv->args[argv->command->value_at], &unused) &&
           !(outline->flags & REQUEST_TTL_AT);
}

static uint64_t hash_of(const struct request *request, bool keeps_keys)
{
    uint64_t hash = mix64(request_likeness(request) | (uint64_t)request->flags << 32 |
                          (uint64_t)keeps_keys << 48);
    hash = mix64(hash + request->value_bytes);
    if (!request_has_argv(request))
        return mix64(hash + request->operand);
    const struct argv *argv = request->argv;
    hash = mix64(hash + (uintptr_t)argv->command + (keeps_keys ? argv->client : 0));
    for (const struct arg *arg = argv->args + 1; arg < argv->args + argv->count; arg++)
        hash = arg->is_key && !keeps_keys ? mix64(hash + 1)
                                          : mix64(mix64(hash + arg->digest) + arg->length);
    return hash;
}

static const struct argv *keep_arguments(struct application *app, const struct argv *argv,
                                         bool keeps_keys)
{
    struct argv *copy =
        memcpy(allocate_small(&app->allocator, argv->size_bytes), argv, argv->size_bytes);
    for (uint32_t at = 0; !keeps_keys && at < copy->count; at++)
        if (copy->args[at].is_key)
            copy->args[at] = (struct arg){.is_key = true};
    copy->client = keeps_keys ? copy->client : 0;
    argv_fill(copy, copy->args, copy->count);
    return copy;
}

/* Takes away what a shape does not have, and returns the hash of the rest. */
static uint64_t reduce(struct request *request, bool keeps_keys)
{
    if (request->op == OP_COMMAND && !keeps_keys) {
        const struct request outline = request_outline(request);
        if (!needs_arguments(request, &outline))
            *request = outline;
    }
    if (request->flags & REQUEST_TTL_AT) {
        request->ttl_ms -= request->time_ns / NS_PER_MS;
        request->flags ^= REQUEST_TTL_AT;
    }
    request->time_ns = 0;
    request->key = request->key_bytes = request->class_id = 0;
    return hash_of(request, keeps_keys);
}

static uint32_t shape_of_reduced(struct application *app, const struct request *request,
                                 uint64_t hash, bool keeps_keys)
{
    uint64_t *id = id_in(app, &app->shape_ids, hash);
    if (*id)
        return (uint32_t)*id;
    *id = app->shapes.count;
    const struct request outline = request_outline(request);
    struct shape *shape = LIST_ADD(&app->allocator, app->shapes);
    *shape = (struct shape){*request, role_of(request, outline.op, keeps_keys), outline.flags,
                            outline.op};
    if (request_has_argv(request))
        shape->request.argv = keep_arguments(app, request->argv, keeps_keys);
    return (uint32_t)*id;
}

uint32_t shape_for(struct application *app, struct request request, bool keeps_keys)
{
    const uint64_t hash = reduce(&request, keeps_keys);
    return shape_of_reduced(app, &request, hash, keeps_keys);
}

static uint32_t key_for(struct application *app, const struct request *request,
                        struct key_name name)
{
    uint64_t *id = id_in(app, &app->key_ids, name_in_maps(request->db, request->key));
    if (*id)
        return (uint32_t)*id;
    *id = app->keys.count;
    const struct known_key key = {.key = request->key,
                                  .key_bytes = request->key_bytes,
                                  .group = group_for(app, name),
                                  .db = request->db,
                                  .class_id = classes_place(app->classes, name)};
    *LIST_ADD(&app->allocator, app->keys) = key;
    return (uint32_t)*id;
}

/* A client that waits is known by its connection and its keys. */
static bool may_block(const struct request *request)
{
    const struct redis_command *command = request->argv->command;
    return command->keys.after_streams ||
           (command->name[0] == 'B' &&
            (command->kind == VALUE_LIST || command->kind == VALUE_ZSET));
}

/* In two passes, so that the first can fetch what the second looks up. */
static void take_batch(struct application *app, struct batch *batch, bool *follows_key)
{
    uint64_t hashes[BATCH_LENGTH];
    bool is_bound[BATCH_LENGTH];
    const uint32_t first = app->requests.count;
    for (size_t i = 0; i < batch->count; i++)
        key_map_prefetch(&app->key_ids,
                         name_in_maps(batch->requests[i].db, batch->requests[i].key));
    for (size_t i = 0; i < batch->count; i++) {
        struct request *request = &batch->requests[i];
        is_bound[i] = *follows_key || request->op == OP_KEY ||
                      (request->op == OP_COMMAND && may_block(request));
        *follows_key = request->op == OP_KEY;
        const uint32_t key =
            request_names_key(request) ? key_for(app, request, batch->names[i]) : 0;
        *LIST_ADD(&app->allocator, app->requests) =
            (struct captured){.time_ns = request->time_ns, .key = key};
        if (is_bound[i])
            app->keys.at[key].flags |= KEY_BOUND;
        hashes[i] = reduce(request, is_bound[i]);
        if (app->shape_ids.capacity)
            key_map_prefetch(&app->shape_ids, hashes[i]);
    }
    for (size_t i = 0; i < batch->count; i++)
        app->requests.at[first + i].shape =
            shape_of_reduced(app, &batch->requests[i], hashes[i], is_bound[i]);
}

static void start_later(struct application *app, int64_t by_ns)
{
    uint32_t first = 0;
    while (app->requests.at[first].time_ns < by_ns)
        first++;
    app->requests.count -= first;
    memmove(app->requests.at, app->requests.at + first,
            app->requests.count * sizeof *app->requests.at);
    for (uint32_t i = 0; i < app->requests.count; i++)
        app->requests.at[i].time_ns -= by_ns;
    for (uint32_t i = 1; i < app->shapes.count; i++)
        if (request_has_argv(&app->shapes.at[i].request))
            ((struct argv *)app->shapes.at[i].request.argv)->origin_unix_ms += by_ns / NS_PER_MS;
    app->info.start_unix_ns += by_ns;
}

static void place_snapshot(struct application *app, int64_t saved_unix_ms)
{
    app->has_snapshot = true;
    if (saved_unix_ms == NOT_GIVEN || app->info.start_unix_ns == NOT_GIVEN)
        return;
    const int64_t age_ns = app->info.start_unix_ns - saved_unix_ms * NS_PER_MS;
    const struct short_text apart = format_seconds(fabs((double)age_ns) / 1e9);
    app->has_fresh_snapshot = age_ns < FRESH_WITHIN_NS && -age_ns <= application_length_ns(app) / 2;
    app->has_earlier_snapshot = age_ns > 0 || app->has_fresh_snapshot;
    if (!app->has_fresh_snapshot) {
        application_note(app,
                         "The snapshot was saved %s %s the traffic starts, so keys that the "
                         "traffic shows to have been there were added to it.",
                         apart.text, age_ns > 0 ? "before" : "after");
    } else if (age_ns < 0) {
        application_note(app,
                         "The first %s of the traffic came before the snapshot, and were left "
                         "out.",
                         apart.text);
        start_later(app, -age_ns);
    }
}

static bool take_source(struct application *app, struct source *source,
                        const struct input_spec *spec, const struct rdb_facts *snapshot,
                        struct error *err)
{
    if (RAN_OUT_OF_MEMORY(app))
        return fail_for_memory(err);
    LIST_ADD(&app->allocator, app->keys)->flags = KEY_BOUND;
    LIST_ADD(&app->allocator, app->shapes)->role = ROLE_NONE;
    fill_begin(app);
    id_in(app, &app->key_ids, 0);
    groups_start(app, spec);
    struct batch batch;
    bool follows_key = false;
    do {
        if (!source->read(source, &batch, err))
            return false;
        take_batch(app, &batch, &follows_key);
    } while (batch.count);
    groups_merge_small(app);
    app->named_keys = app->keys.count;
    app->saved_deadlines_ns = allocate(&app->allocator, app->named_keys, sizeof(int64_t));
    app->info = (struct source_info){.name = keep_text(app, source->info.name),
                                     .format = keep_text(app, source->info.format),
                                     .replay = keep_text(app, source->info.replay),
                                     .start_unix_ns = source->info.start_unix_ns,
                                     .duration_ns = NOT_GIVEN};
    app->info.later_command_count = source->info.later_command_count;
    memcpy(app->info.later_commands, source->info.later_commands, sizeof app->info.later_commands);
    if (snapshot && app->info.start_unix_ns == NOT_GIVEN && snapshot->saved_unix_ms != NOT_GIVEN)
        app->info.start_unix_ns = snapshot->saved_unix_ms * NS_PER_MS;
    for (size_t i = 0; i < source->info.note_count; i++)
        app->info.notes[app->info.note_count++] = keep_text(app, source->info.notes[i]);
    if (snapshot)
        place_snapshot(app, snapshot->saved_unix_ms);
    return true;
}

struct application *application_read(struct source *source, const struct input_spec *spec,
                                     const struct rdb_facts *snapshot, struct classes *classes,
                                     struct error *err)
{
    struct application *app = calloc(1, sizeof *app);
    if (!app) {
        fail_for_memory(err);
        return NULL;
    }
    app->allocator.budget = &app->budget;
    app->classes = classes;
    app->default_value_bytes =
        spec->value_bytes == NOT_GIVEN ? DEFAULT_BYTES : (uint32_t)spec->value_bytes;
    if (take_source(app, source, spec, snapshot, err))
        return app;
    application_destroy(app);
    return NULL;
}

void application_destroy(struct application *app)
{
    if (!app)
        return;
    key_map_destroy(&app->key_ids);
    key_map_destroy(&app->shape_ids);
    key_map_destroy(&app->group_ids);
    release_all(&app->allocator);
    free(app);
}

const struct source_info *application_info(const struct application *app)
{
    return &app->info;
}

int64_t application_length_ns(const struct application *app)
{
    return app->requests.count ? app->requests.at[app->requests.count - 1].time_ns : 0;
}

bool application_has_fresh_snapshot(const struct application *app)
{
    return app->has_fresh_snapshot;
}
