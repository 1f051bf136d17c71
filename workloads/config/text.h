/* A settings file held as lines, and what the readers of its forms share. */
#ifndef WORKLOADS_CONFIG_TEXT_H
#define WORKLOADS_CONFIG_TEXT_H

#include "workloads/config/config.h"

#include <limits.h>

struct config_text {
    const char *path;
    char *bytes;
    char **lines; /* without their ends or the space round them */
    size_t line_count;
};

struct config_reader {
    config_visit_fn *visit;
    void *context;
    size_t directive_count;
};

bool config_text_load(struct config_text *text, const char *path, struct error *err);
void config_text_free(struct config_text *text);

/* Puts "path:line: " before the message, and returns false. Lines count from 0 here. */
bool config_fail_at(const struct config_text *text, size_t line, struct error *err);
/* Whether the word could name a setting. */
bool config_is_name(const char *word);
/* Hands a directive to the visitor, under the name that it has today. */
bool config_emit(struct config_reader *reader, const char *name, const char *value,
                 struct error *err);

bool info_recognises(const struct config_text *text);
bool info_read(struct config_reader *reader, const struct config_text *text, struct error *err);
bool numbered_dump_recognises(const struct config_text *text);
bool numbered_dump_read(struct config_reader *reader, const struct config_text *text,
                        struct error *err);
bool raw_dump_recognises(const struct config_text *text);
bool raw_dump_read(struct config_reader *reader, const struct config_text *text, struct error *err);
bool conf_read(struct config_reader *reader, const struct config_text *text, struct error *err);

#endif
