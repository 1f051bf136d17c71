/* From the JSON of a workload file to a struct workload. */
#include "workloads/synthetic/workload.h"

#include "core/base/units.h"
#include "workloads/synthetic/field.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SCHEMA = 1, MAX_LINE_BYTES = 1000, MAX_EVENTS = 1000 };

static const struct quantity
    SCHEMA_NUMBER = {parse_count, SCHEMA, SCHEMA, "1, the only one that this version reads"},
    KEY_COUNT = {parse_count, 1, MAX_WORKLOAD_KEYS,
                 "a whole number from 1 to 1e12, such as \"50k\""},
    REQUEST_COUNT = {parse_count, 1, MAX_WORKLOAD_REQUESTS, "a whole number from 1 to 1e15"},
    MEMBER_COUNT = {parse_count, 1, MAX_MEMBERS, "a whole number from 1 to 100000"},
    DATABASE = {parse_count, 0, MAX_DATABASES - 1, "a whole number from 0 to 255"},
    KEY_SIZE = {parse_bytes, 1, MAX_PADDED_KEY_BYTES, "a size from 1 to 1024 bytes"},
    VALUE_SIZE = {parse_bytes, 0, MAX_VALUE_BYTES, "a size up to 512mb, such as 100 or \"2kb\""},
    TIME = {parse_input_time, 0, MAX_TIME_NS, "a time up to 100 years, such as 30 or \"5m\""},
    SPAN = {parse_input_time, 1, MAX_TIME_NS, "a time above 0 and up to 100 years, such as \"5m\""};

static const char *const POPULARITIES[] = {"zipf", "uniform", "loop",  "scan",
                                           "new",  "moving",  "tiers", NULL};
static const char *const ARRIVALS[] = {"steady", "poisson", "bursts", "wave", NULL};

/* A field that would be ignored is a mistake. */
static bool only_with(const cJSON *json, const char *name, bool applies, const char *condition,
                      struct error *err)
{
    return applies || !json_field(json, name) || fail(err, "%s: needs %s", name, condition);
}

static bool read_names(const cJSON *json, struct key_class *spec, struct error *err)
{
    const cJSON *name = json_field(json, "name"), *prefix = json_field(json, "prefix");
    const char *text = "";
    if (!json_require(json, "name", err) || !json_line(name, MAX_NAME_BYTES, &text, err))
        return false;
    if (!*text)
        return json_refuse(name, "a name", err);
    spec->name = text;
    if (!json_line(prefix, MAX_NAME_BYTES, &text, err))
        return false;
    const int length = snprintf(spec->prefix, sizeof spec->prefix, prefix ? "%s" : "%s:", text);
    if (length > 0 && isdigit((unsigned char)spec->prefix[length - 1]))
        return json_refuse(prefix, "text that does not end in a digit, since a number follows",
                           err);
    return true;
}

static bool read_tiers(const cJSON *list, struct key_class *spec, struct error *err)
{
    static const char *const fields[] = {"keys", "weight", NULL};
    int64_t places[MAX_TIERS];
    double weights[MAX_TIERS];
    size_t count = 0;
    if (!cJSON_IsArray(list) || !list->child || cJSON_GetArraySize(list) > MAX_TIERS)
        return json_refuse(list, "a list of 1 to 128, such as [{\"keys\": 10, \"weight\": 3}]",
                           err);
    spec->keys = 0;
    for (const cJSON *tier = list->child; tier; tier = tier->next, count++) {
        int64_t keys;
        if (!json_check_object(tier, "field", fields, err) || !json_require(tier, "keys", err) ||
            !json_require(tier, "weight", err) ||
            !json_quantity(json_field(tier, "keys"), &KEY_COUNT, &keys, err) ||
            !json_real(json_field(tier, "weight"), 1 / MAX_WEIGHT, MAX_WEIGHT, &weights[count],
                       err)) {
            error_prefix(err, "tier %zu: ", count + 1);
            return false;
        }
        places[count] = (int64_t)count;
        spec->tier_ends[count] = spec->keys += keys;
    }
    distribution_choose(&spec->tiers, places, weights, count);
    return spec->keys <= MAX_WORKLOAD_KEYS || fail(err, "tiers: found over 1e12 keys in all");
}

static bool read_popularity(const cJSON *json, struct key_class *spec, struct error *err)
{
    size_t kind = KEYS_ZIPF;
    if (!json_word(json_field(json, "popularity"), POPULARITIES, &kind, err))
        return false;
    const bool moving = kind == KEYS_MOVING, tiered = kind == KEYS_TIERS;
    spec->popularity = (enum popularity)kind;
    spec->keys = kind == KEYS_NEW ? 0 : 100000;
    spec->skew = 1;
    spec->move_every_ns = 60 * NS_PER_S;
    if (!only_with(json, "keys", kind != KEYS_NEW && !tiered,
                   "a popularity other than \"new\" and \"tiers\"", err) ||
        !only_with(json, "tiers", tiered, "popularity \"tiers\"", err) ||
        !only_with(json, "renew_every", kind == KEYS_ZIPF || kind == KEYS_UNIFORM || tiered,
                   "popularity \"zipf\", \"uniform\" or \"tiers\"", err) ||
        !json_quantity(json_field(json, "renew_every"), &SPAN, &spec->renew_every_ns, err) ||
        (tiered &&
         !(json_require(json, "tiers", err) && read_tiers(json_field(json, "tiers"), spec, err))) ||
        !only_with(json, "skew", kind == KEYS_ZIPF || moving, "popularity \"zipf\" or \"moving\"",
                   err) ||
        !only_with(json, "move_every", moving, "popularity \"moving\"", err) ||
        !only_with(json, "move_by", moving, "popularity \"moving\"", err) ||
        !json_quantity(json_field(json, "keys"), &KEY_COUNT, &spec->keys, err))
        return false;
    spec->move_by_keys = (spec->keys + 9) / 10;
    const struct quantity step = {parse_count, 1, spec->keys, "a whole number from 1 to 'keys'"};
    return json_real(json_field(json, "skew"), 0, MAX_SKEW, &spec->skew, err) &&
           json_quantity(json_field(json, "move_every"), &SPAN, &spec->move_every_ns, err) &&
           json_quantity(json_field(json, "move_by"), &step, &spec->move_by_keys, err);
}

static bool read_arrivals(const cJSON *json, struct key_class *spec, struct error *err)
{
    size_t kind = ARRIVALS_STEADY;
    if (!json_word(json_field(json, "arrivals"), ARRIVALS, &kind, err))
        return false;
    const bool bursts = kind == ARRIVALS_BURSTS, wave = kind == ARRIVALS_WAVE;
    spec->arrivals = (enum arrivals)kind;
    spec->rate_per_s = 10000;
    spec->period_ns = (wave ? 86400 : 60) * NS_PER_S;
    spec->swing = 0.5;
    spec->end_ns = MAX_TIME_NS;
    if (!only_with(json, "period", bursts || wave, "arrivals \"bursts\" or \"wave\"", err) ||
        !only_with(json, "burst", bursts, "arrivals \"bursts\"", err) ||
        !only_with(json, "swing", wave, "arrivals \"wave\"", err) ||
        !json_quantity(json_field(json, "period"), &SPAN, &spec->period_ns, err) ||
        !json_quantity(json_field(json, "start"), &TIME, &spec->start_ns, err))
        return false;
    spec->burst_ns = spec->period_ns / 10;
    const struct quantity burst = {parse_input_time, 0, spec->period_ns, "a time up to 'period'"};
    const struct quantity end = {parse_input_time, spec->start_ns + 1, MAX_TIME_NS,
                                 "a time after 'start', up to 100 years"};
    return json_real(json_field(json, "rate"), MIN_RATE_PER_S, MAX_RATE_PER_S, &spec->rate_per_s,
                     err) &&
           json_quantity(json_field(json, "burst"), &burst, &spec->burst_ns, err) &&
           json_real(json_field(json, "swing"), 0, 1, &spec->swing, err) &&
           json_quantity(json_field(json, "end"), &end, &spec->end_ns, err);
}

static bool read_jitter(const cJSON *item, struct key_class *spec, struct error *err)
{
    static const struct quantity jitter = {
        parse_input_time, 0, MAX_TIME_NS,
        "a time such as \"30s\", or a share from \"0%\" to \"100%\""};
    double share;
    if (cJSON_IsString(item) && parse_percent(item->valuestring, &share) && share <= 1) {
        spec->jitter_share = share;
        return true;
    }
    /* A bare 0.1 is as likely a share as a tenth of a second. */
    if (cJSON_IsNumber(item) && item->valuedouble > 0 && item->valuedouble < 1)
        return json_refuse(item, jitter.expected, err);
    return json_quantity(item, &jitter, &spec->jitter_ns, err);
}

static bool read_lifetime(const cJSON *json, struct key_class *spec, struct error *err)
{
    const cJSON *ttl = json_field(json, "ttl"), *deadline = json_field(json, "deadline");
    if (ttl && deadline)
        return fail(err, "found both 'ttl' and 'deadline'; expected one of them");
    if (!only_with(json, "jitter", ttl || deadline, "a 'ttl' or a 'deadline'", err) ||
        !only_with(json, "sliding", ttl, "a 'ttl'", err) ||
        !json_flag(json_field(json, "sliding"), &spec->is_sliding, err) ||
        !json_distribution(ttl, &TIME, &spec->ttl_ns, err))
        return false;
    /* Only a TTL of 0 that was asked for means none. */
    if (spec->ttl_ns.shape != SHAPE_CHOICE && spec->ttl_ns.min == 0 && spec->ttl_ns.max > 0)
        spec->ttl_ns.min = 1;
    return json_quantity(deadline, &SPAN, &spec->deadline_ns, err) &&
           read_jitter(json_field(json, "jitter"), spec, err);
}

static bool read_type(const cJSON *json, struct key_class *spec, struct error *err)
{
    static const char *const names[] = {"string", "hash", "list", "set", "zset", "stream", NULL};
    static const int64_t kinds[] = {VALUE_STRING, VALUE_HASH, VALUE_LIST,
                                    VALUE_SET,    VALUE_ZSET, VALUE_STREAM};
    size_t index = 0;
    if (!json_word(json_field(json, "type"), names, &index, err))
        return false;
    const int64_t type = spec->type = kinds[index];
    const bool has_members = type != VALUE_STRING;
    const bool has_fields = type == VALUE_HASH || type == VALUE_STREAM;
    const bool has_order = type == VALUE_LIST || type == VALUE_ZSET || type == VALUE_STREAM;
    const char *const collection = "a 'type' other than \"string\"";
    distribution_fix(&spec->members, has_members ? 10 : 0);
    distribution_fix(&spec->value_bytes, has_members ? 20 : 100);
    spec->field_bytes = has_fields ? 8 : 0;
    return only_with(json, "members", has_members, collection, err) &&
           only_with(json, "mixed_sizes", has_members, collection, err) &&
           only_with(json, "integers", has_members, collection, err) &&
           only_with(json, "field_size", has_fields, "type \"hash\" or \"stream\"", err) &&
           only_with(json, "max_members", has_order, "type \"list\", \"zset\" or \"stream\"",
                     err) &&
           only_with(json, "window", type == VALUE_ZSET, "type \"zset\"", err) &&
           json_distribution(json_field(json, "members"), &MEMBER_COUNT, &spec->members, err) &&
           json_flag(json_field(json, "mixed_sizes"), &spec->has_mixed_sizes, err) &&
           json_flag(json_field(json, "integers"), &spec->has_integers, err) &&
           json_quantity(json_field(json, "field_size"), &KEY_SIZE, &spec->field_bytes, err) &&
           json_quantity(json_field(json, "max_members"), &KEY_COUNT, &spec->most_members, err) &&
           json_quantity(json_field(json, "window"), &SPAN, &spec->window_ns, err);
}

static bool suits_type(int64_t operation, int64_t type)
{
    if (operation == OP_INCR)
        return type == VALUE_STRING;
    if (operation == OPERATION_POP && type == VALUE_STREAM)
        return false;
    return (operation != OPERATION_ADD && operation != OPERATION_POP) || type != VALUE_STRING;
}

static bool read_operations(const cJSON *item, struct key_class *spec, struct error *err)
{
    static const char *const names[] = {"fetch", "get", "set", "del", "expire",
                                        "incr",  "add", "pop", NULL};
    static const int64_t ops[] = {OP_FETCH,  OP_GET,  OP_SET,        OP_DEL,
                                  OP_EXPIRE, OP_INCR, OPERATION_ADD, OPERATION_POP};
    double weights[COUNT_OF(ops)] = {0};
    if (cJSON_IsObject(item)) {
        if (!json_check_object(item, "operation", names, err) || !json_weights(item, weights, err))
            return false;
        /* Read again by name, so that the order of the fields changes nothing. */
        for (size_t i = 0; i < COUNT_OF(ops); i++) {
            weights[i] = 0;
            json_real(json_field(item, names[i]), 0, MAX_WEIGHT, &weights[i], err);
        }
    } else {
        size_t only = 0;
        if (!json_word(item, names, &only, err))
            return false;
        weights[only] = 1;
    }
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        if (weights[i] > 0 && !suits_type(ops[i], spec->type))
            return fail(err, "operations: \"%s\" is not for keys of this 'type'", names[i]);
    distribution_choose(&spec->operations, ops, weights, COUNT_OF(ops));
    if (spec->operations.max == OP_EXPIRE && !spec->ttl_ns.max && !spec->deadline_ns)
        return fail(err, "operations: \"expire\" needs a 'ttl' or a 'deadline'");
    return true;
}

static bool read_class(const cJSON *json, struct key_class *spec, struct error *err)
{
    static const char *const fields[] = {
        "name",       "prefix",   "db",          "keys",       "popularity", "skew",
        "move_every", "move_by",  "rate",        "arrivals",   "period",     "burst",
        "swing",      "start",    "end",         "operations", "key_size",   "value_size",
        "ttl",        "deadline", "jitter",      "sliding",    "tiers",      "renew_every",
        "type",       "members",  "mixed_sizes", "integers",   "field_size", "max_members",
        "window",     NULL};
    return json_check_object(json, "field", fields, err) && read_names(json, spec, err) &&
           read_type(json, spec, err) &&
           json_quantity(json_field(json, "db"), &DATABASE, &spec->db, err) &&
           read_popularity(json, spec, err) && read_arrivals(json, spec, err) &&
           json_distribution(json_field(json, "key_size"), &KEY_SIZE, &spec->key_bytes, err) &&
           json_distribution(json_field(json, "value_size"), &VALUE_SIZE, &spec->value_bytes,
                             err) &&
           read_lifetime(json, spec, err) &&
           read_operations(json_field(json, "operations"), spec, err);
}

static bool name_is_new(const struct workload *workload, const char *name, struct error *err)
{
    for (size_t i = 0; i < workload->class_count; i++)
        if (strcmp(workload->classes[i].name, name) == 0)
            return fail(err, "class %zu has this name too; expected a name of its own", i + 1);
    return true;
}

static bool read_classes(const cJSON *list, struct workload *workload, struct error *err)
{
    const size_t count = (size_t)cJSON_GetArraySize(list);
    if (!cJSON_IsArray(list) || count < 1 || count > MAX_CLASSES)
        return json_refuse(list, "a list of 1 to 64 classes", err);
    workload->classes = calloc(count, sizeof *workload->classes);
    if (!workload->classes)
        return fail(err, "out of memory");
    for (const cJSON *json = list->child; json; json = json->next, workload->class_count++) {
        struct key_class *spec = &workload->classes[workload->class_count];
        if (read_class(json, spec, err) && name_is_new(workload, spec->name, err))
            continue;
        const char *name = cJSON_GetStringValue(json_field(json, "name"));
        if (name)
            error_prefix(err, "class %zu (%.80s): ", workload->class_count + 1, name);
        else
            error_prefix(err, "class %zu: ", workload->class_count + 1);
        return false;
    }
    return true;
}

/* Keeps the text of a number in the JSON tree, which then owns it like any other. */
static const char *setting_text(cJSON *owner, const cJSON *item)
{
    struct number_text space;
    if (cJSON_IsBool(item))
        return cJSON_IsTrue(item) ? "yes" : "no";
    const char *text = json_text(item, &space);
    return text ? cJSON_GetStringValue(cJSON_AddStringToObject(owner, "", text)) : NULL;
}

static bool read_settings(const cJSON *object, struct workload *workload, struct error *err)
{
    if (!object)
        return true;
    if (!json_check_object(object, "setting", NULL, err))
        return false;
    workload->settings = calloc((size_t)cJSON_GetArraySize(object) + 1, sizeof *workload->settings);
    if (!workload->settings)
        return fail(err, "out of memory");
    for (const cJSON *item = object->child; item; item = item->next) {
        const char *text = setting_text(workload->json, item);
        if (!text) {
            json_refuse(item, "text or a number", err);
            error_prefix(err, "settings: ");
            return false;
        }
        workload->settings[workload->setting_count++] = (struct named_value){item->string, text};
    }
    return true;
}

static bool read_events(const cJSON *list, struct workload *workload, struct error *err)
{
    if (!list)
        return true;
    const size_t count = (size_t)cJSON_GetArraySize(list);
    if (!cJSON_IsArray(list) || count > MAX_EVENTS)
        return json_refuse(list, "a list of up to 1000, such as [\"30s:maxmemory=8mb\"]", err);
    workload->events = calloc(count + 1, sizeof *workload->events);
    if (!workload->events)
        return fail(err, "out of memory");
    for (const cJSON *item = list->child; item; item = item->next)
        if (!json_line(item, MAX_LINE_BYTES, &workload->events[workload->event_count++], err)) {
            error_prefix(err, "event %zu: ", workload->event_count);
            return false;
        }
    return true;
}

bool workload_from_json(struct workload *workload, cJSON *json, struct error *err)
{
    static const char *const fields[] = {"schema",   "description", "classes",
                                         "duration", "requests",    "settings",
                                         "events",   "$schema",     NULL};
    *workload = (struct workload){.json = json, .requests = NOT_GIVEN, .duration_ns = NOT_GIVEN};
    int64_t schema;
    const char *schema_address;
    /* The schema comes first: a later one explains any field that is not known. */
    return json_quantity(json_field(json, "schema"), &SCHEMA_NUMBER, &schema, err) &&
           json_check_object(json, "field", fields, err) && json_require(json, "schema", err) &&
           json_require(json, "classes", err) &&
           json_line(json_field(json, "$schema"), MAX_LINE_BYTES, &schema_address, err) &&
           json_line(json_field(json, "description"), MAX_LINE_BYTES, &workload->description,
                     err) &&
           json_quantity(json_field(json, "duration"), &SPAN, &workload->duration_ns, err) &&
           json_quantity(json_field(json, "requests"), &REQUEST_COUNT, &workload->requests, err) &&
           read_classes(json_field(json, "classes"), workload, err) &&
           read_settings(json_field(json, "settings"), workload, err) &&
           read_events(json_field(json, "events"), workload, err);
}

void workload_free(struct workload *workload)
{
    cJSON_Delete(workload->json);
    free(workload->classes);
    free(workload->settings);
    free(workload->events);
    *workload = (struct workload){0};
}
