#include "sim/cli/study.h"

static enum outcome run(const struct arguments *arguments, struct error *err)
{
    struct study study;
    const bool done = study_open(&study, arguments, err) && study_run_grid(&study, err) &&
                      study_publish(&study, err);
    study_close(&study);
    return outcome_of(done);
}

const struct command run_command = {
    .name = "run",
    .summary = "replay an input under one configuration",
    .usage = "[OPTION...]",
    .description =
        "Replays a workload or a trace under one configuration, and reports hits, misses "
        "by cause, evictions, expiries, stale keys, memory and stalls.",
    .examples = "evictsim run --workload zipf --maxmemory 20% --maxmemory-policy allkeys-lfu\n"
                "evictsim run --trace monitor.log --config redis.conf --out report\n"
                "evictsim run --workload write-once --at 30s:active-expire-effort=10",
    .takes = TAKES_ALL,
    .run = run,
};
