#include "workloads/config/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 4 << 20, MAX_NAME_BYTES = 127 };

static bool read_bytes(struct config_text *text, struct error *err)
{
    FILE *file = strcmp(text->path, "-") == 0 ? stdin : fopen(text->path, "rb");
    if (!file)
        return fail(err, "%s: %s", text->path, strerror(errno));
    text->bytes = malloc(MAX_FILE_BYTES + 2);
    const size_t length = text->bytes ? fread(text->bytes, 1, MAX_FILE_BYTES + 1, file) : 0;
    const int problem = ferror(file) ? errno : 0;
    if (file != stdin)
        fclose(file);
    if (problem || !text->bytes)
        return fail(err, "%s: %s", text->path, strerror(problem ? problem : ENOMEM));
    if (length > MAX_FILE_BYTES)
        return fail(err, "%s: over the limit of 4 MiB for a file of settings", text->path);
    if (memchr(text->bytes, '\0', length))
        return fail(err, "%s: holds NUL bytes, as binary and UTF-16 files do; expected UTF-8 text",
                    text->path);
    text->bytes[length] = '\0';
    return true;
}

static char *trim(char *start, char *end)
{
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    while (isspace((unsigned char)*start))
        start++;
    return start;
}

static bool split_lines(struct config_text *text, struct error *err)
{
    size_t most = 1;
    for (const char *at = text->bytes; *at; at++)
        most += *at == '\n' || *at == '\r';
    if (!(text->lines = calloc(most, sizeof *text->lines)))
        return fail(err, "%s: out of memory", text->path);
    char *at = text->bytes + (strncmp(text->bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    while (*at) {
        char *end = at + strcspn(at, "\r\n");
        /* INFO's own CRLF becomes CR CR LF when Windows saves it. */
        const size_t returns = *end == '\r' && end[1] == '\r' ? 2 : *end == '\r';
        char *next = end[returns] == '\n' ? end + returns + 1 : end + (*end != '\0');
        text->lines[text->line_count++] = trim(at, end);
        at = next;
    }
    return true;
}

bool config_text_load(struct config_text *text, const char *path, struct error *err)
{
    *text = (struct config_text){.path = path};
    if (read_bytes(text, err) && split_lines(text, err))
        return true;
    config_text_free(text);
    return false;
}

void config_text_free(struct config_text *text)
{
    free(text->lines);
    free(text->bytes);
}

bool config_fail_at(const struct config_text *text, size_t line, struct error *err)
{
    error_prefix(err, "%s:%zu: ", text->path, line + 1);
    err->usage = false;
    return false;
}

bool config_is_name(const char *word)
{
    size_t length = 0;
    while (isalnum((unsigned char)word[length]) || (word[length] && strchr("-_.", word[length])))
        length++;
    return isalpha((unsigned char)*word) && !word[length] && length <= MAX_NAME_BYTES;
}

bool config_emit(struct config_reader *reader, const char *name, const char *value,
                 struct error *err)
{
    if (!config_is_name(name))
        return fail(err,
                    "found '%.60s' where a setting's name should be; expected a redis.conf, or the "
                    "output of CONFIG GET or INFO",
                    name);
    char lower[MAX_NAME_BYTES + 1] = {0};
    for (size_t i = 0; name[i]; i++)
        lower[i] = (char)tolower((unsigned char)name[i]);
    const bool renamed = name_equals(lower, "slave-ignore-maxmemory");
    reader->directive_count++;
    return reader->visit(reader->context, renamed ? "replica-ignore-maxmemory" : lower, value, err);
}
