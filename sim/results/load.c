/* Reads saved results. The outer object, "runs" and each run are walked here, so that only one
 * field of one run is ever in memory; cJSON parses each field. */
#include "core/base/array.h"
#include "sim/results/results.h"
#include "workloads/io/stream.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FIELD_MIB = 256, MAX_FIELDS = 256 };

struct loader {
    struct stream in;
    bool is_broken; /* `err` says why the bytes ended */
    int next;       /* the first byte not yet taken */
    size_t line;
    char *text; /* the last value taken */
    size_t length, capacity;
    struct results *results;
    bool has_runs;
    cJSON *run; /* the run being read, and its series */
    char *series;
    struct error *err;
};

typedef bool field_fn(struct loader *loader, const char *name);

static void advance(struct loader *loader)
{
    loader->line += loader->next == '\n';
    struct stream *in = &loader->in;
    if (in->at == in->end && !loader->is_broken)
        loader->is_broken = !stream_fill(in, 1, loader->err);
    loader->next = in->at < in->end ? (unsigned char)*in->at++ : EOF;
}

static int peek(struct loader *loader)
{
    while (isspace(loader->next))
        advance(loader);
    return loader->next;
}

static bool take(struct loader *loader, int byte)
{
    if (peek(loader) != byte)
        return false;
    advance(loader);
    return true;
}

static bool expected(struct loader *loader, const char *what)
{
    if (loader->is_broken)
        return false;
    if (loader->next == EOF)
        return fail(loader->err, "the file ends too soon; expected %s", what);
    if (isprint(loader->next))
        return fail(loader->err, "found '%c'; expected %s", loader->next, what);
    return fail(loader->err, "found the byte 0x%02x; expected %s, in UTF-8", (unsigned)loader->next,
                what);
}

static bool keep_byte(struct loader *loader)
{
    if (loader->length + 2 > (size_t)MAX_FIELD_MIB << 20)
        return fail(loader->err, "a field is longer than the limit of %d MiB", MAX_FIELD_MIB);
    if (!ARRAY_RESERVE(loader->text, loader->capacity, loader->length + 2))
        return fail(loader->err, "out of memory");
    loader->text[loader->length++] = (char)loader->next;
    loader->text[loader->length] = '\0';
    advance(loader);
    return true;
}

/* Takes the text up to the comma, colon or bracket that ends a value. */
static bool take_text(struct loader *loader)
{
    bool in_string = false, escaped = false;
    size_t depth = 0;
    loader->length = 0;
    for (int byte = peek(loader);; byte = loader->next) {
        if (byte == EOF || byte == '\0')
            return expected(loader, "more JSON");
        if (in_string) {
            in_string = escaped || byte != '"';
            escaped = !escaped && byte == '\\';
        } else if (depth == 0 && (strchr(",:]}", byte) || isspace(byte))) {
            return loader->length > 0 || expected(loader, "a value");
        } else {
            in_string = byte == '"';
            depth += byte == '[' || byte == '{';
            depth -= byte == ']' || byte == '}';
        }
        if (!keep_byte(loader))
            return false;
    }
}

static cJSON *take_value(struct loader *loader)
{
    if (!take_text(loader))
        return NULL;
    const char *stop = loader->text;
    cJSON *value = cJSON_ParseWithOpts(loader->text, &stop, true);
    if (value)
        return value;
    for (const char *at = stop; *at; at++)
        loader->line -= *at == '\n';
    const size_t shown = strcspn(stop, "\r\n");
    error_set(loader->err, false, "found '%.*s'; expected JSON", shown < 24 ? (int)shown : 24,
              stop);
    return NULL;
}

static bool take_object(struct loader *loader, const char *what, field_fn *take_field)
{
    if (!take(loader, '{'))
        return expected(loader, what);
    if (take(loader, '}'))
        return true;
    size_t count = 0;
    do {
        if (++count > MAX_FIELDS)
            return fail(loader->err, "found over %d fields; expected %s", MAX_FIELDS, what);
        if (peek(loader) != '"')
            return expected(loader, "a name in double quotes");
        cJSON *name = take_value(loader);
        const bool taken = name && (take(loader, ':') || expected(loader, "':'")) &&
                           take_field(loader, name->valuestring);
        cJSON_Delete(name);
        if (!taken)
            return false;
    } while (take(loader, ','));
    return take(loader, '}') || expected(loader, "',' or '}'");
}

/* Takes a value into `object`, checking the type of the fields that readers rely on. */
static bool take_field_into(struct loader *loader, cJSON *object, const char *name)
{
    static const struct {
        const char *name;
        cJSON_bool (*is)(const cJSON *);
        const char *type;
    } types[] = {
        {"schema", cJSON_IsNumber, "a number"},      {"command", cJSON_IsString, "a string"},
        {"complete", cJSON_IsBool, "true or false"}, {"axes", cJSON_IsArray, "an array"},
        {"config", cJSON_IsObject, "an object"},     {"summary", cJSON_IsObject, "an object"},
        {"series", cJSON_IsArray, "an array"},
    };
    if (cJSON_GetObjectItemCaseSensitive(object, name))
        return fail(loader->err, "'%.60s' stands twice", name);
    cJSON *value = take_value(loader);
    if (!value)
        return false;
    if (!cJSON_AddItemToObject(object, name, value)) {
        cJSON_Delete(value);
        return fail(loader->err, "out of memory");
    }
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(name, types[i].name) == 0 && !types[i].is(value))
            return fail(loader->err, "'%s' is %.24s; expected %s", name, loader->text,
                        types[i].type);
    return true;
}

static bool take_run_field(struct loader *loader, const char *name)
{
    if (!take_field_into(loader, loader->run, name))
        return false;
    if (strcmp(name, "series") != 0)
        return true;
    loader->series = strdup(loader->text);
    return loader->series || fail(loader->err, "out of memory");
}

static bool has_field(struct loader *loader, const cJSON *object, const char *owner,
                      const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name) ||
           fail(loader->err, "%s no '%s'; expected results as --json writes them", owner, name);
}

static bool take_run(struct loader *loader)
{
    loader->run = cJSON_CreateObject();
    loader->series = NULL;
    bool taken = take_object(loader, "a run, which starts with '{'", take_run_field) &&
                 has_field(loader, loader->run, "this run has", "config") &&
                 has_field(loader, loader->run, "this run has", "summary");
    cJSON_DeleteItemFromObjectCaseSensitive(loader->run, "series");
    taken = taken && results_put(loader->results, results_slots(loader->results), loader->run,
                                 loader->series, loader->err);
    cJSON_Delete(loader->run);
    free(loader->series);
    return taken;
}

static bool take_runs(struct loader *loader)
{
    if (loader->has_runs)
        return fail(loader->err, "'runs' stands twice");
    loader->has_runs = true;
    if (!take(loader, '['))
        return expected(loader, "an array of runs");
    if (take(loader, ']'))
        return true;
    do {
        if (!take_run(loader))
            return false;
    } while (take(loader, ','));
    return take(loader, ']') || expected(loader, "',' or ']'");
}

static bool take_head_field(struct loader *loader, const char *name)
{
    cJSON *head = results_head(loader->results);
    if (strcmp(name, "runs") == 0)
        return take_runs(loader);
    if (!take_field_into(loader, head, name))
        return false;
    if (strcmp(name, "schema") == 0 &&
        cJSON_GetObjectItemCaseSensitive(head, name)->valuedouble != RESULTS_SCHEMA)
        return fail(loader->err, "the results have schema %.24s; this release reads schema %d",
                    loader->text, RESULTS_SCHEMA);
    return true;
}

static bool take_file(struct loader *loader)
{
    cJSON *head = results_head(loader->results);
    while (head->child)
        cJSON_DeleteItemFromArray(head, 0);
    advance(loader);
    return take_object(loader, "results as --json writes them", take_head_field) &&
           ((peek(loader) == EOF && !loader->is_broken) ||
            expected(loader, "the end of the file")) &&
           has_field(loader, head, "the file has", "schema") &&
           has_field(loader, head, "the file has", "command") &&
           (loader->has_runs || has_field(loader, head, "the file has", "runs"));
}

struct results *results_load(const char *path, struct error *err)
{
    const bool piped = strcmp(path, "-") == 0;
    struct loader loader = {.line = 1, .err = err};
    if (!stream_open(&loader.in, path, err) || !stream_skip_bom(&loader.in, err)) {
        stream_close(&loader.in);
        error_prefix(err, "cannot read %s: ", path);
        return NULL;
    }
    loader.results = results_create("", err);
    if (loader.results && !take_file(&loader)) {
        error_prefix(err, "%s:%zu: ", piped ? "standard input" : path, loader.line);
        results_destroy(loader.results);
        loader.results = NULL;
    }
    free(loader.text);
    stream_close(&loader.in);
    return loader.results;
}
