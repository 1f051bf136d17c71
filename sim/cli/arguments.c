#include "sim/cli/arguments.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *flag_name_at(const void *command, size_t index)
{
    struct flag flag;
    const char *heading;
    return command_flag(command, index, &flag, &heading) ? flag.name : NULL;
}

static bool find_flag(const struct command *command, const char *word, struct flag *flag,
                      struct error *err)
{
    const char *heading;
    for (size_t i = 0; !word[2] && command_flag(command, i, flag, &heading); i++)
        if (flag->letter == word[1])
            return true;
    char name[128];
    size_t index;
    word += word[1] == '-' ? 2 : 1;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    return name_find("option", name, flag_name_at, command, &index, err) &&
           command_flag(command, index, flag, &heading);
}

static bool check_operands(const struct arguments *arguments, struct error *err)
{
    const struct command *command = arguments->command;
    if (argument_at(arguments, NULL, command->most_operands))
        return fail_usage(
            err, "unexpected '%.80s'%s", argument_at(arguments, NULL, command->most_operands),
            command->takes & TAKES_INPUT ? "; an input goes after --trace or --workload" : "");
    if (command->least_operands && !argument_at(arguments, NULL, command->least_operands - 1))
        return fail_usage(err, "expected evictsim %s %s", command->name, command->usage);
    return true;
}

bool arguments_parse(struct arguments *arguments, const struct command *command, char *const *words,
                     size_t word_count, struct error *err)
{
    *arguments = (struct arguments){.command = command,
                                    .items = calloc(word_count + 1, sizeof *arguments->items)};
    if (!arguments->items)
        return fail(err, "out of memory");
    for (size_t i = 0; i < word_count; i++) {
        const char *word = words[i], *equals = strchr(word, '=');
        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            return arguments->asks_for_help = true;
        struct argument *item = &arguments->items[arguments->count++];
        if (word[0] != '-' || !word[1])
            item->value = word;
        else if (!find_flag(command, word, &item->flag, err))
            return false;
        else if (!item->flag.value && equals)
            return fail_usage(err, "--%s takes no value", item->flag.name);
        else if (!item->flag.value)
            item->value = "";
        else if (equals)
            item->value = equals + 1;
        else if (i + 1 < word_count && strncmp(words[i + 1], "--", 2) != 0)
            item->value = words[++i];
        else
            return fail_usage(err, "--%s needs a value: --%s %s", item->flag.name, item->flag.name,
                              item->flag.value);
    }
    return check_operands(arguments, err);
}

void arguments_free(struct arguments *arguments)
{
    free(arguments->items);
}

static bool is_named(const struct argument *item, const char *name)
{
    return name && item->flag.name ? strcmp(name, item->flag.name) == 0 : name == item->flag.name;
}

const char *argument(const struct arguments *arguments, const char *name)
{
    for (size_t i = arguments->count; i-- > 0;)
        if (is_named(&arguments->items[i], name))
            return arguments->items[i].value;
    return NULL;
}

const char *argument_at(const struct arguments *arguments, const char *name, size_t index)
{
    for (size_t i = 0; i < arguments->count; i++)
        if (is_named(&arguments->items[i], name) && index-- == 0)
            return arguments->items[i].value;
    return NULL;
}

bool argument_count(const struct arguments *arguments, const char *name, size_t least, size_t most,
                    size_t *count, struct error *err)
{
    const struct option_row row = {name, .kind = OPTION_COUNT, .least = (double)least,
                                   .most = (double)most};
    int64_t value = (int64_t)*count;
    if (argument(arguments, name) && !option_parse(&row, &value, argument(arguments, name), err))
        return false;
    *count = (size_t)value;
    return true;
}

static void put_word(const char *word, FILE *out)
{
    const char *c = word;
    while (isalnum((unsigned char)*c) || (*c && strchr("%+,-./:=@_", *c)))
        c++;
    if (c > word && !*c) {
        fprintf(out, " %s", word);
        return;
    }
    fputs(" '", out);
    for (c = word; *c; c++)
        *c == '\'' ? fputs("'\\''", out) : fputc(*c, out);
    fputc('\'', out);
}

char *arguments_to_reproduce(const struct arguments *arguments)
{
    static const char *const incidental[] = {"threads", "json", "out", "shard", "resume"};
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    fprintf(out, "evictsim %s", arguments->command->name);
    for (size_t i = 0; i < arguments->count; i++) {
        const struct argument *item = &arguments->items[i];
        bool matters = true;
        for (size_t j = 0; j < COUNT_OF(incidental); j++)
            matters &= !is_named(item, incidental[j]);
        if (matters && item->flag.name)
            fprintf(out, " --%s", item->flag.name);
        if (matters && (item->flag.value || !item->flag.name))
            put_word(item->value, out);
    }
    fclose(out);
    return text;
}
