#include "sim/library/choices.h"

#include <stdlib.h>
#include <string.h>

struct choice {
    size_t name; /* as name_at counts */
    char *value;
};

static const struct input_option {
    const char *name;
    size_t offset;
    bool needs_trace;
} input_options[] = {
    {"trace", offsetof(struct input_spec, trace), false},
    {"workload", offsetof(struct input_spec, workload), false},
    {"format", offsetof(struct input_spec, format), true},
    {"columns", offsetof(struct input_spec, columns), true},
    {"replay", offsetof(struct input_spec, replay), true},
    {"time-unit", offsetof(struct input_spec, time_unit), true},
    {"date-order", offsetof(struct input_spec, date_order), true},
};

enum { EVENT_NAME = CONFIG_ROW_COUNT + COUNT_OF(input_options) };

static const struct input_option *input_option_of(size_t name)
{
    return name >= CONFIG_ROW_COUNT && name < EVENT_NAME ? &input_options[name - CONFIG_ROW_COUNT]
                                                         : NULL;
}

static const char *name_at(const void *unused, size_t index)
{
    return input_option_of(index) ? input_option_of(index)->name
           : index == EVENT_NAME  ? "at"
                                  : config_name_at(unused, index);
}

/* Without `events`, an event is passed over. */
static bool apply(const struct choice *choice, struct config *config, struct event_list *events,
                  struct error *err)
{
    const struct input_option *option = input_option_of(choice->name);
    if (choice->name == EVENT_NAME)
        return !events || event_list_add(events, choice->value, err);
    if (!option)
        return option_parse(config_row_at(choice->name), config, choice->value, err);
    memcpy((char *)&config->input + option->offset, &choice->value, sizeof choice->value);
    return true;
}

static bool is_sound(const struct choice *choice, struct error *err)
{
    struct config config = config_default();
    struct event_list events = {0};
    const bool sound = apply(choice, &config, &events, err);
    event_list_clear(&events);
    return sound;
}

bool choices_add(struct choices *choices, const char *name, const char *value, struct error *err)
{
    struct choice choice;
    if (!name_find("setting", name, name_at, NULL, &choice.name, err))
        return false;
    struct choice *items = realloc(choices->items, (choices->count + 1) * sizeof choice);
    choices->items = items ? items : choices->items;
    if (!items || !(choice.value = strdup(value)))
        return fail(err, "out of memory");
    if (!is_sound(&choice, err)) {
        free(choice.value);
        return false;
    }
    items[choices->count++] = choice;
    return true;
}

void choices_clear(struct choices *choices)
{
    for (size_t i = 0; i < choices->count; i++)
        free(choices->items[i].value);
    free(choices->items);
    *choices = (struct choices){0};
}

static bool apply_all(const struct choices *choices, struct config *config,
                      struct event_list *events, struct error *err)
{
    for (size_t i = 0; i < choices->count; i++)
        if (!apply(&choices->items[i], config, events, err))
            return false;
    return true;
}

static bool check_input(const struct choices *choices, const struct input_spec *input,
                        struct error *err)
{
    for (size_t i = 0; i < choices->count && !input->trace; i++) {
        const struct input_option *option = input_option_of(choices->items[i].name);
        if (option && option->needs_trace)
            return fail(err, "%s is for a trace, and no trace is set", option->name);
    }
    return !input->trace || !input->workload || fail(err, "set a trace or a workload, not both");
}

static bool apply_workload(struct config *config, struct event_list *events, struct error *err)
{
    const struct input_spec spec = config_input(config);
    struct source *source = synthetic_open(&spec, err);
    if (!source)
        return false;
    const struct source_info *info = &source->info;
    bool sound = true;
    for (size_t i = 0, row; sound && i < info->setting_count; i++)
        sound = name_find("setting", info->settings[i].name, config_name_at, NULL, &row, err) &&
                option_parse(config_row_at(row), config, info->settings[i].value, err);
    for (size_t i = 0; sound && i < info->event_count; i++)
        sound = event_list_add(events, info->events[i], err);
    if (!sound)
        error_prefix(err, "%s: ", spec.workload);
    source->close(source);
    return sound;
}

bool choices_apply(const struct choices *choices, struct config *config, struct event_list *events,
                   struct error *err)
{
    *config = config_default();
    /* The choices go first too, since a workload cannot be opened without its parameters. */
    return apply_all(choices, config, NULL, err) && check_input(choices, &config->input, err) &&
           (!config->input.workload || apply_workload(config, events, err)) &&
           apply_all(choices, config, events, err);
}
