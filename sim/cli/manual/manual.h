/* The man page and the shells' completions, written from the same tables as --help. */
#ifndef SIM_CLI_MANUAL_MANUAL_H
#define SIM_CLI_MANUAL_MANUAL_H

#include "sim/cli/help.h"

void manual_write_page(FILE *out);
void manual_write_bash(FILE *out);
void manual_write_zsh(FILE *out);

#endif
