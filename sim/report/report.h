/* Shows results. Everything here works from the results alone, so that `plot` on a saved file
 * gives what --out gave. */
#ifndef SIM_REPORT_REPORT_H
#define SIM_REPORT_REPORT_H

#include "sim/results/results.h"

struct report_options {
    const char *metric; /* what to rank and chart by; NULL for the results' own choice */
    bool for_slides;    /* also PNG and PDF, and each chart's gnuplot script and data */
};

/* The finding and a table, for a terminal or a pipe. */
bool report_print(const struct results *results, const struct report_options *options, FILE *out,
                  struct error *err);

/* Writes results.json, results.csv, the charts and report.html into `folder`. If gnuplot is missing
 * or fails, the rest is still written, the call succeeds, and `warning` says what to do; otherwise
 * the warning's message is left empty. */
bool report_write(const struct results *results, const struct report_options *options,
                  const char *folder, struct error *warning, struct error *err);

#endif
