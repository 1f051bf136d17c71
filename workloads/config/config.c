#include "workloads/config/config.h"

#include "workloads/config/text.h"

static const struct form {
    const char *name;
    bool (*recognises)(const struct config_text *text); /* NULL takes whatever is left */
    bool (*read)(struct config_reader *reader, const struct config_text *text, struct error *err);
} forms[] = {
    {"INFO", info_recognises, info_read},
    {"CONFIG GET", numbered_dump_recognises, numbered_dump_read},
    {"CONFIG GET", raw_dump_recognises, raw_dump_read},
    {"redis.conf", NULL, conf_read},
};

bool config_read(const char *path, config_visit_fn *visit, void *context, const char **form_name,
                 struct error *err)
{
    struct config_text text;
    if (!config_text_load(&text, path, err))
        return false;
    const struct form *form = forms;
    while (form->recognises && !form->recognises(&text))
        form++;
    if (form_name)
        *form_name = form->name;
    struct config_reader reader = {visit, context, 0};
    const bool ok = form->read(&reader, &text, err);
    config_text_free(&text);
    if (ok && !reader.directive_count)
        return fail(err,
                    "%s: holds no settings; expected a redis.conf, or the output of CONFIG GET or "
                    "INFO",
                    path);
    return ok;
}
