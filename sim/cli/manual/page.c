/* The man page. Each command has its own options beneath it; shared ones stand once, after them. */
#include "sim/cli/manual/manual.h"

#include <string.h>

static void put_text(const char *text, FILE *out)
{
    for (const char *c = text; *c; c++) {
        const char *escape = *c == '\\'   ? "\\e"
                             : *c == '-'  ? "\\-"
                             : *c == '\'' ? "\\(aq"
                             : *c == '`'  ? "\\(ga"
                                          : NULL;
        if (*c == '.' && (c == text || c[-1] == '\n'))
            fputs("\\&", out);
        if (escape)
            fputs(escape, out);
        else
            fputc(*c, out);
    }
}

static void put_line(const char *before, const char *text, const char *after, FILE *out)
{
    fputs(before, out);
    put_text(text, out);
    fprintf(out, "%s\n", after);
}

static void put_flag(const struct flag *flag, FILE *out)
{
    fputs(".TP\n", out);
    if (flag->letter)
        fprintf(out, "\\fB\\-%c\\fR, ", flag->letter);
    fputs("\\fB\\-\\-", out);
    put_text(flag->name, out);
    put_line(flag->value ? "\\fR \\fI" : "", flag->value ? flag->value : "", "\\fR", out);
    put_line("", help_of_flag(flag).text, "", out);
    for (size_t i = 0; flag->choice_at && flag->choice_at(flag->choices, i); i++)
        put_line(i ? "" : ".br\nChoices: ", flag->choice_at(flag->choices, i),
                 flag->choice_at(flag->choices, i + 1) ? "," : "", out);
}

/* The shared options of a command, without its own. */
static bool shared_flag(unsigned takes, size_t index, struct flag *flag, const char **heading)
{
    return command_flag(&(struct command){.takes = takes}, index, flag, heading);
}

/* Names a group that the command takes whole, and the options that it takes of any other. */
static void put_shared_names(unsigned takes, FILE *out)
{
    struct flag shared, taken;
    const char *heading, *taken_under, *separator = ".PP\nAlso takes: ";
    struct phrase names = {""};
    bool is_whole = true;
    for (size_t i = 0; shared_flag(TAKES_ALL, i, &shared, &heading); i++) {
        bool is_taken = false;
        for (size_t j = 0; !is_taken && shared_flag(takes, j, &taken, &taken_under); j++)
            is_taken = strcmp(taken.name, shared.name) == 0;
        is_whole &= is_taken;
        if (is_taken)
            phrase_add(&names, "%s--%s", names.text[0] ? ", " : "", shared.name);
        const char *next_heading;
        if (shared_flag(TAKES_ALL, i + 1, &shared, &next_heading) && !strcmp(heading, next_heading))
            continue;
        if (names.text[0]) {
            fputs(separator, out);
            put_text(is_whole ? phrase_of("\"%s\"", heading).text : names.text, out);
            separator = ",\n";
        }
        names.text[0] = '\0';
        is_whole = true;
    }
    if (takes)
        fputs(" (see SHARED OPTIONS).\n", out);
}

static void put_command(const struct command *command, FILE *out)
{
    put_line(".SS ", phrase_of("%s %s", command->name, command->usage).text, "", out);
    put_line("", command->description, "", out);
    for (const struct flag *flag = command->flags; flag && flag->name; flag++)
        put_flag(flag, out);
    put_shared_names(command->takes, out);
    put_line(".PP\n.RS 4\n", "", ".nf", out);
    put_line("", command->examples, "\n.fi\n.RE", out);
}

void manual_write_page(FILE *out)
{
    fputs(".TH EVICTSIM 1 \"\" \"evictsim " EVICTSIM_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
          ".SH NAME\nevictsim \\- simulate how Redis expires and evicts keys\n"
          ".SH SYNOPSIS\n\\fBevictsim\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR...]\n.br\n"
          "\\fBevictsim\\fR [\\fICOMMAND\\fR] \\fB\\-\\-help\\fR\n.br\n"
          "\\fBevictsim \\-\\-version\\fR\n"
          ".SH DESCRIPTION\nResults go to standard output; progress and warnings go to standard "
          "error. The same input, settings and seed give the same results.\n",
          out);
    for (size_t i = 0; command_at(i); i++) {
        put_line(".TP 10\n.B ", command_at(i)->name, "", out);
        put_line("", command_at(i)->summary, "", out);
    }
    fputs(".SH COMMANDS\n", out);
    for (size_t i = 0; command_at(i); i++)
        put_command(command_at(i), out);
    fputs(".SH SHARED OPTIONS\nDefaults are in brackets. Times take us, ms, s, m, h, d or w, and "
          "sizes take Redis's units: 1k is 1000 bytes and 1kb is 1024.\n",
          out);
    struct flag flag;
    const char *heading, *last_heading = "";
    for (size_t i = 0; shared_flag(TAKES_ALL, i, &flag, &heading); i++, last_heading = heading) {
        if (strcmp(heading, last_heading) != 0)
            put_line(".SS ", heading, "", out);
        put_flag(&flag, out);
    }
    fputs(".SH EXIT STATUS\n.TP\n0\ndone\n.TP\n1\nbad input, or a failure\n"
          ".TP\n2\na wrong command line\n.TP\n3\na goal missed (tune) or a disagreement (verify)\n"
          ".SH ENVIRONMENT\n.TP\n.B TMPDIR\nwhere temporary files go; by default /tmp\n"
          ".SH SEE ALSO\n.BR gnuplot (1),\n.BR redis\\-server (1)\n",
          out);
}
