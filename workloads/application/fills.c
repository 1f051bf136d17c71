/* The writes with which an application stores a key: as captured, or made up from the key's value
 * in the snapshot and from how others of its prefix were stored. */
#include "workloads/application/model.h"

#include "core/command/table.h"
#include "workloads/rdb/builder.h"

enum { TRIES_FOR_KIND = 8 };

uint32_t fill_begin(struct application *app)
{
    LIST_ADD(&app->allocator, app->fills)->second_step = app->later_steps.count;
    return app->fills.count - 1;
}

void fill_add_step(struct application *app, uint32_t shape)
{
    struct fill *fill = &app->fills.at[app->fills.count - 1];
    const struct request outline = request_outline(&app->shapes.at[shape].request);
    const enum role role = app->shapes.at[shape].role;
    if (fill->step_count)
        *LIST_ADD(&app->allocator, app->later_steps) = shape;
    else
        fill->first_shape = shape;
    if (++fill->step_count > app->longest_fill)
        app->longest_fill = fill->step_count;
    if (role == ROLE_STORE || role == ROLE_ADD)
        fill->kind = broad_kind(outline.kind);
    if (outline.flags & REQUEST_TTL)
        fill->ttl_ms = most_of(outline.ttl_ms, 1);
}

uint32_t fill_for(const struct application *app, const struct known_key *key, uint8_t kind)
{
    const struct group *group = &app->groups.at[key->group];
    if (key->fill || !group->fills.count)
        return key->fill;
    if (key->value || key->flags & KEY_SIZED)
        kind = broad_kind(key->kind);
    for (uint64_t tried = 0; tried < TRIES_FOR_KIND; tried++) {
        const uint32_t fill = *fill_to_borrow(group, key->key, tried);
        if (kind == ANY_KIND || app->fills.at[fill].kind == kind)
            return fill;
    }
    return key->value || key->flags & KEY_SIZED ? group->fills.at[0] : 0;
}

static void make_own_value(const struct application *app, const struct known_key *key,
                           struct request *request)
{
    make_request(app, key->value, key, request);
    if (!key->value) {
        request->op = OP_SET;
        request->kind = key->kind;
        request->value_bytes = key->value_bytes;
    }
}

size_t fill_requests(const struct application *app, uint32_t id, const struct known_key *key,
                     bool is_borrowed, struct request *requests)
{
    const struct fill *fill = &app->fills.at[id];
    size_t count = 0;
    if (is_borrowed && (key->value || key->flags & KEY_SIZED)) {
        make_own_value(app, key, &requests[count++]);
        const bool has_own_expire =
            key->value || (fill->step_count > 1 && fill->kind == VALUE_STRING);
        if (fill->ttl_ms && has_own_expire) {
            make_request(app, 0, key, &requests[count]);
            requests[count++].op = OP_EXPIRE;
        }
        if (fill->ttl_ms)
            request_set_ttl(&requests[count - 1], fill->ttl_ms, 0);
    } else {
        for (; count < fill->step_count; count++)
            make_request(app, fill_shape(app, fill, count), key, &requests[count]);
    }
    for (size_t i = 0; i < count; i++)
        requests[i].db = key->db;
    requests[0].flags &= (uint16_t)~REQUEST_CONTINUES;
    return count;
}

size_t application_longest_fill(const struct application *app)
{
    return app->longest_fill + 2;
}

unsigned application_built_kinds(const struct application *app)
{
    unsigned kinds = 0;
    for (uint32_t i = 1; i < app->named_keys; i++)
        kinds |= app->keys.at[i].fill ? 1U << app->fills.at[app->keys.at[i].fill].kind : 0;
    return kinds & (1U << VALUE_HASH | 1U << VALUE_SET | 1U << VALUE_ZSET);
}

static uint32_t shape_of_value(struct application *app, const struct saved_value *value)
{
    const struct request request = builder_request(value, &app->allocator);
    const uint32_t shape = request.argv ? shape_for(app, request, false) : 0;
    release(&app->allocator, (void *)request.argv);
    return shape;
}

static void see_key(struct application *app, const struct rdb_key *found)
{
    const struct saved_key *saved = &found->saved;
    const uint64_t id =
        *(const uint64_t *)key_map_find(&app->key_ids, name_in_maps(saved->db, saved->key));
    if (!id) {
        const struct known_key other = {.key = saved->key,
                                        .key_bytes = saved->key_bytes,
                                        .group = group_for(app, found->name),
                                        .db = saved->db,
                                        .class_id = saved->class_id};
        *LIST_ADD(&app->allocator, app->keys) = other;
    }
    struct known_key *key = &app->keys.at[id ? id : app->keys.count - 1];
    struct group *group = &app->groups.at[key->group];
    key->flags |= found->parts ? KEY_AT_START : KEY_AT_START | KEY_SIZED;
    key->kind = saved->kind;
    key->value_bytes = saved->value_bytes;
    group->saved_keys++;
    const bool expires = saved->deadline_ms != SAVED_NO_DEADLINE;
    const int64_t most_ms = MAX_TIME_NS / NS_PER_MS;
    const int64_t left_ms =
        most_of(-1, least_of(saved->deadline_ms - app->info.start_unix_ns / NS_PER_MS, most_ms));
    if (expires)
        group->saved_ttl_ms = most_of(group->saved_ttl_ms, left_ms);
    if (!id)
        return;
    app->saved_deadlines_ns[id] = expires ? left_ms * NS_PER_MS : NEVER_NS;
    key->value = found->parts ? shape_of_value(app, &found->parts->value) : 0;
}

bool application_see_key(struct application *app, const struct rdb_key *key, struct error *err)
{
    if (RAN_OUT_OF_MEMORY(app))
        return fail_for_memory(err);
    see_key(app, key);
    return true;
}
