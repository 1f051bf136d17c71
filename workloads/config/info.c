/* INFO: "name:value" lines under "# Section" headings. */
#include "workloads/config/text.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

/* A field is used unless one before it gives the same setting. Valkey also prints a redis_version,
 * and `hz` is the rate of the moment, which dynamic-hz may have raised. */
static const struct field {
    const char *name;
    const char *setting;
    const char *value_prefix;
} fields[] = {
    {"valkey_version", "server", "valkey-"},
    {"redis_version", "server", "redis-"},
    {"configured_hz", "hz", ""},
    {"hz", "hz", ""},
    {"maxmemory", "maxmemory", ""},
    {"maxmemory_policy", "maxmemory-policy", ""},
    {"used_memory_startup", "base-memory", ""},
};

/* The value in the field's last line, so that of several readings the latest counts; or NULL. */
static const char *find_value(const struct config_text *text, const char *name, size_t *line)
{
    const size_t length = strlen(name);
    for (*line = text->line_count; (*line)-- > 0;) {
        const char *at = text->lines[*line];
        if (strncasecmp(at, name, length) == 0 && at[length] == ':')
            return at + length + 1 + strspn(at + length + 1, " \t");
    }
    return NULL;
}

bool info_recognises(const struct config_text *text)
{
    size_t line;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (find_value(text, fields[i].name, &line))
            return true;
    return false;
}

/* A line of a redis.conf or of CONFIG GET that bears on the result, and would be lost here. */
static bool is_setting_of_another_form(const char *line)
{
    static const char *const starts[] = {"maxmemory", "lfu-", "active-expire", "hz", "databases"};
    if (*line == '#' || strchr(line, ':'))
        return false;
    const char *name = line + strspn(line, "0123456789)# \"");
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncasecmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

bool info_read(struct config_reader *reader, const struct config_text *text, struct error *err)
{
    for (size_t i = 0; i < text->line_count; i++)
        if (is_setting_of_another_form(text->lines[i])) {
            error_set(err, false,
                      "found '%.60s' among INFO's name:value lines; put each form in a file of its "
                      "own, and give --config for each",
                      text->lines[i]);
            return config_fail_at(text, i, err);
        }
    const char *taken = "";
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        size_t line;
        const char *found = find_value(text, field->name, &line);
        if (!found || strcmp(field->setting, taken) == 0)
            continue;
        char value[128];
        snprintf(value, sizeof value, "%s%s", field->value_prefix, found);
        if (!config_emit(reader, field->setting, value, err))
            return config_fail_at(text, line, err);
        taken = field->setting;
    }
    return true;
}
