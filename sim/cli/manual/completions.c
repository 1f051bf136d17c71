/* Completions for bash (3.2, as on macOS, and later) and zsh. */
#include "sim/cli/manual/manual.h"

#include <string.h>

static void put_choices(name_at_fn *name_at, const void *list, FILE *out)
{
    for (size_t i = 0; name_at && name_at(list, i); i++)
        fprintf(out, "%s%s", i ? " " : "", name_at(list, i));
}

static bool mentions(const char *placeholder, const char *word)
{
    return placeholder && strstr(placeholder, word);
}

/* Such as --policies a,b: the choices apply again after each comma. */
static bool is_list(const struct flag *flag)
{
    return flag->choice_at && (mentions(flag->value, "LIST") || mentions(flag->value, ","));
}

static bool takes_files(const struct command *command)
{
    return command->most_operands && !command->operand_at;
}

static void put_bash_command(const struct command *command, FILE *out)
{
    struct flag flag;
    const char *heading;
    fprintf(out, "    %s)\n        case $previous in\n", command->name);
    for (size_t i = 0; command_flag(command, i, &flag, &heading); i++) {
        if (!flag.value)
            continue;
        fprintf(out, "        --%s%s) words='", flag.name,
                flag.letter ? phrase_of("|-%c", flag.letter).text : "");
        put_choices(flag.choice_at, flag.choices, out);
        fprintf(out, "'%s%s ;;\n", is_list(&flag) ? " done=${current%\"${current##*,}\"}" : "",
                mentions(flag.value, "FILE")  ? " paths=-f"
                : mentions(flag.value, "DIR") ? " paths=-d"
                                              : "");
    }
    fputs("        *) options='--help", out);
    for (size_t i = 0; command_flag(command, i, &flag, &heading); i++)
        fprintf(out, " --%s", flag.name);
    fputs("' words='", out);
    put_choices(command->operand_at, command->operands, out);
    fprintf(out, "'%s ;;\n        esac ;;\n", takes_files(command) ? " paths=-f" : "");
}

void manual_write_bash(FILE *out)
{
    fputs("# bash completion for evictsim\n_evictsim() {\n"
          "    local current=$2 previous=$3 command=${COMP_WORDS[1]}\n"
          "    local options='' words='' paths='' done='' path\n"
          "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    ((COMP_CWORD == 1)) && command=''\n"
          "    case $command in\n    '') options='--help --version' words='",
          out);
    put_choices(command_name_at, NULL, out);
    fputs("' ;;\n", out);
    for (size_t i = 0; command_at(i); i++)
        put_bash_command(command_at(i), out);
    fputs("    esac\n"
          "    [[ $options && ($current == -* || -z $words$paths) ]] && words=$options paths=''\n"
          "    COMPREPLY=($(compgen -P \"$done\" -W \"$words\" -- \"${current#\"$done\"}\"))\n"
          "    [[ $paths ]] || return 0\n"
          "    while IFS= read -r path; do\n        COMPREPLY+=(\"$path\")\n"
          "    done < <(compgen $paths -- \"$current\")\n"
          "}\ncomplete -o filenames -F _evictsim evictsim\n",
          out);
}

/* Within single quotes, and within an _arguments specification. */
static void put_zsh_text(const char *text, FILE *out)
{
    for (; *text; text++) {
        if (strchr("[]:\\", *text))
            fputc('\\', out);
        if (*text == '\'')
            fputs("'\\'", out);
        fputc(*text, out);
    }
}

static void put_zsh_action(const struct flag *flag, FILE *out)
{
    const bool takes_file = mentions(flag->value, "FILE");
    if (!flag->choice_at) {
        fputs(takes_file ? "_files" : mentions(flag->value, "DIR") ? "_files -/" : " ", out);
        return;
    }
    fputs(is_list(flag) ? "_sequence compadd - " : takes_file ? "{_files; compadd " : "(", out);
    put_choices(flag->choice_at, flag->choices, out);
    fputs(is_list(flag) ? "" : takes_file ? "}" : ")", out);
}

static void put_zsh_flag(const char *spelling, const struct flag *flag, FILE *out)
{
    fprintf(out, " \\\n        '%s%s[", flag->repeats ? "*" : "", spelling);
    put_zsh_text(flag->help, out);
    fputc(']', out);
    if (flag->value) {
        fputc(':', out);
        put_zsh_text(flag->value, out);
        fputc(':', out);
        put_zsh_action(flag, out);
    }
    fputc('\'', out);
}

static void put_zsh_command(const struct command *command, FILE *out)
{
    struct flag flag;
    const char *heading;
    fprintf(out, "%s)\n    _arguments '--help[explain this command]'", command->name);
    for (size_t i = 0; command_flag(command, i, &flag, &heading); i++) {
        put_zsh_flag(phrase_of("--%s%s", flag.name, flag.value ? "=" : "").text, &flag, out);
        if (flag.letter)
            put_zsh_flag(phrase_of("-%c", flag.letter).text, &flag, out);
    }
    if (takes_files(command))
        fputs(" '*:file:_files'", out);
    if (command->operand_at) {
        fputs(" '1:name:(", out);
        put_choices(command->operand_at, command->operands, out);
        fputs(")'", out);
    }
    fputs(" ;;\n", out);
}

void manual_write_zsh(FILE *out)
{
    fputs("#compdef evictsim\nif ((CURRENT == 2)); then\n    local -a known=(\n", out);
    for (size_t i = 0; command_at(i); i++) {
        fprintf(out, "        '%s:", command_at(i)->name);
        put_zsh_text(command_at(i)->summary, out);
        fputs("'\n", out);
    }
    fputs("    )\n    [[ $PREFIX == -* ]] && known=('--help:list the commands' "
          "'--version:print the version')\n"
          "    _describe command known\n    return\nfi\n"
          "shift words\n((CURRENT--))\ncase $words[1] in\n",
          out);
    for (size_t i = 0; command_at(i); i++)
        put_zsh_command(command_at(i), out);
    fputs("esac\n", out);
}
