/* Finds a workload's text, among the built-ins or in a file, and parses it as JSON. */
#include "workloads/synthetic/workload.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 1 << 20, MAX_SHOWN_BYTES = 30 };

#define JSON_SPACE " \t\r\n"

extern const struct named_value builtin_workloads[];

const struct named_value *builtin_workload_at(size_t index)
{
    for (const struct named_value *builtin = builtin_workloads; builtin->name; builtin++)
        if (index-- == 0)
            return builtin;
    return NULL;
}

static const char *builtin_name_at(const void *list, size_t index)
{
    return ((const struct named_value *)list)[index].name;
}

static size_t depth_at(const char *text, const char *at)
{
    size_t depth = 0;
    bool quoted = false;
    for (const char *c = text; c < at; c++) {
        if (quoted && *c == '\\')
            c++;
        else if (*c == '"')
            quoted = !quoted;
        else if (!quoted && (*c == '[' || *c == '{'))
            depth++;
        else if (!quoted && depth && (*c == ']' || *c == '}'))
            depth--;
    }
    return depth;
}

static bool fail_syntax(const char *text, const char *at, struct error *err)
{
    size_t line = 1;
    const char *line_start = text;
    for (const char *c = text; c < at; c++)
        if (*c == '\n' || (*c == '\r' && c[1] != '\n')) {
            line++;
            line_start = c + 1;
        }
    if (depth_at(text, at) >= CJSON_NESTING_LIMIT)
        return fail(err, "line %zu: brackets nest deeper than the limit of %d", line,
                    CJSON_NESTING_LIMIT);
    if (!at[strspn(at, JSON_SPACE)])
        return fail(err,
                    "line %zu: found the end of the file; expected every bracket and quote to be "
                    "closed, with no comma after the last item",
                    line);
    /* The parser stops up to a character past the fault, so show the text before it too. */
    const char *from = at - line_start > MAX_SHOWN_BYTES ? at - MAX_SHOWN_BYTES : line_start;
    from += strspn(from, JSON_SPACE);
    const size_t length = strcspn(from, "\r\n"), most = 2 * (size_t)MAX_SHOWN_BYTES;
    return fail(err,
                "line %zu, column %zu: found '%.*s'; expected JSON, with text in straight double "
                "quotes, commas only between items and no comments",
                line, (size_t)(at - line_start) + 1, (int)(length < most ? length : most), from);
}

bool workload_parse(struct workload *workload, const char *text, size_t length, struct error *err)
{
    *workload = (struct workload){0};
    /* Either would cut a text short without a word. */
    if (strlen(text) < length || strstr(text, "\\u0000"))
        return fail(err, "found a NUL, as in UTF-16 or compressed files; expected JSON in UTF-8");
    if (!text[strspn(text, JSON_SPACE)])
        return fail(err, "the file is empty; expected a workload in JSON");
    const char *end = text;
    cJSON *json = cJSON_ParseWithOpts(text, &end, true);
    return json ? workload_from_json(workload, json, err) : fail_syntax(text, end, err);
}

static bool parse_file(struct workload *workload, FILE *file, struct error *err)
{
    char *text = malloc(MAX_FILE_BYTES + 2);
    if (!text)
        return fail(err, "out of memory");
    const size_t length = fread(text, 1, MAX_FILE_BYTES + 1, file);
    text[length] = '\0';
    bool parsed = false;
    if (ferror(file))
        error_set(err, false, "%s", strerror(errno));
    else if (length > MAX_FILE_BYTES)
        error_set(err, false, "over 1 MiB, the limit for a workload; a trace goes with --trace");
    else
        parsed = workload_parse(workload, text, length, err);
    free(text);
    return parsed;
}

bool workload_load(struct workload *workload, const char *name, struct error *err)
{
    *workload = (struct workload){0};
    size_t index;
    bool parsed;
    if (name_find("workload", name, builtin_name_at, builtin_workloads, &index, err)) {
        const char *text = builtin_workloads[index].value;
        parsed = workload_parse(workload, text, strlen(text), err);
    } else {
        FILE *file = fopen(name, "rb");
        if (!file && errno == ENOENT && !strpbrk(name, "./"))
            return false; /* a mistyped name, as name_find has said */
        if (!file)
            return fail(err, "cannot open workload '%s': %s", name, strerror(errno));
        parsed = parse_file(workload, file, err);
        fclose(file);
    }
    if (!parsed) {
        err->usage = false;
        error_prefix(err, "%s: ", name);
        /* The message quotes the file, whose text must not steer a terminal. */
        for (char *c = err->message; *c; c++)
            if (iscntrl((unsigned char)*c))
                *c = '?';
    }
    return parsed;
}
