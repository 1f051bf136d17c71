#include "tests/support/rig.h"

#include "core/request/slot.h"
#include "workloads/request_list.h"

#include <stdio.h>

static struct error err;

static void expect(bool succeeded)
{
    if (!succeeded)
        fail_msg("%s", err.message);
}

struct rig rig_watched(struct observer observer, const char *words)
{
    struct rig rig = {0};
    struct settings settings = settings_default();
    char copy[512], *rest;
    snprintf(copy, sizeof copy, "%s", words);
    for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (strchr(word, ':')) {
            expect(event_list_add(&rig.events, word, &err));
            continue;
        }
        const char *name = strsep(&word, "=");
        expect(settings_set(&settings, name, word, &err));
    }
    rig.simulation = simulation_create(
        &(struct simulation_plan){settings, rig.events, .observer = observer, .wants_series = true},
        &err);
    expect(rig.simulation);
    return rig;
}

struct rig rig_start(const char *format, ...)
{
    char words[512];
    va_list args;
    va_start(args, format);
    vsnprintf(words, sizeof words, format, args);
    va_end(args);
    return rig_watched((struct observer){0}, words);
}

void rig_stop(struct rig *rig)
{
    simulation_destroy(rig->simulation);
    event_list_clear(&rig->events);
}

void rig_send(struct rig *rig, struct request request)
{
    request.time_ns = llround(rig->now_s * 1e9);
    request.key = mix64(request.key + 1);
    if (rig->slots)
        request.key =
            key_in_slot(request.key, (uint32_t)(mix64(request.key % rig->slots) % SLOT_COUNT));
    request.key_bytes = request.key_bytes ? request.key_bytes : 16;
    request.db = rig->db;
    expect(simulation_feed(rig->simulation, &request, 1, &err));
}

void rig_set(struct rig *rig, uint64_t key, uint32_t value_bytes, double ttl_s)
{
    rig_send(rig, (struct request){.op = OP_SET,
                                   .key = key,
                                   .value_bytes = value_bytes,
                                   .flags = ttl_s > 0 ? REQUEST_TTL : 0,
                                   .ttl_ms = llround(ttl_s * 1e3)});
}

void rig_fill(struct rig *rig, uint64_t first_key, uint64_t count, double ttl_s)
{
    for (uint64_t i = 0; i < count; i++)
        rig_set(rig, first_key + i, 100, ttl_s);
}

void rig_add_member(struct rig *rig, uint64_t key, uint64_t member)
{
    extern const struct redis_command set_commands[];
    const struct redis_command *sadd = set_commands;
    while (strcmp(sadd->name, "SADD") != 0)
        sadd++;
    struct arg args[] = {arg_of_text("SADD", 4), arg_of_payload(mix64(key + 1), 16),
                         arg_of_payload(mix64(member), 20)};
    struct request_list list = {0};
    expect(
        request_list_add(&list, sadd, args, COUNT_OF(args), &(struct sender_stamp){0}, NULL, &err));
    list.items->request.key = key;
    rig_send(rig, list.items->request);
    request_list_free(&list);
}

bool rig_read(struct rig *rig, enum operation op, uint64_t key)
{
    const uint64_t misses = rig_node(rig)->stats.misses;
    rig_send(rig, (struct request){.op = op, .key = key, .value_bytes = 100});
    return rig_node(rig)->stats.misses == misses;
}

void rig_wait_until(struct rig *rig, double time_s)
{
    rig->now_s = time_s;
    expect(simulation_advance(rig->simulation, llround(time_s * 1e9), &err));
}

const struct node *rig_node(const struct rig *rig)
{
    return simulation_node(rig->simulation);
}

entry_id rig_find(const struct rig *rig, uint64_t key)
{
    return key_find(rig_node(rig), rig->db, mix64(key + 1));
}

double rig_measure(const struct rig *rig, enum metric_id metric)
{
    double values[METRIC_COUNT];
    struct census *census = census_take(rig->simulation, &err);
    expect(census);
    census_read(census, EVERY, EVERY, values);
    census_destroy(census);
    return values[metric];
}
