/* The real-time half of verify: starts a server, sets it up, replays the input, and stops it. */
#ifndef SIM_CLI_LIVE_RECORDING_H
#define SIM_CLI_LIVE_RECORDING_H

#include "sim/cli/study.h"
#include "sim/verify/recording.h"

/* The options that a recording may hold: none of them writes a file or runs a program. */
extern const struct command recorded_command;

/* Changes the study's settings to those that the server had. NULL with `err` set. */
cJSON *record_live(struct study *study, struct shared_input *input,
                   const struct input_digest *digest, struct error *err);

#endif
