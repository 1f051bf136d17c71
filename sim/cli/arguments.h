/* A command line, checked against its command's options. */
#ifndef SIM_CLI_ARGUMENTS_H
#define SIM_CLI_ARGUMENTS_H

#include "sim/cli/command.h"

struct argument {
    struct flag flag;  /* without a name for an operand */
    const char *value; /* "" for a switch */
};

struct arguments {
    const struct command *command;
    struct argument *items; /* in the order given */
    size_t count;
    bool asks_for_help;
};

/* `words` follow the command's name. Call arguments_free whatever it returns. */
bool arguments_parse(struct arguments *arguments, const struct command *command, char *const *words,
                     size_t word_count, struct error *err);
void arguments_free(struct arguments *arguments);

/* The last value given, or NULL. */
const char *argument(const struct arguments *arguments, const char *name);
/* Each value of an option that repeats, or with a NULL name each operand. NULL past the end. */
const char *argument_at(const struct arguments *arguments, const char *name, size_t index);
/* Leaves `count` as it is if the option was not given. */
bool argument_count(const struct arguments *arguments, const char *name, size_t least, size_t most,
                    size_t *count, struct error *err);

/* As a shell would take it, without the options that make no difference to the results. The caller
 * frees it. NULL if memory ran out. */
char *arguments_to_reproduce(const struct arguments *arguments);

#endif
