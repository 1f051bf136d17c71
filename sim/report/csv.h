#ifndef SIM_REPORT_CSV_H
#define SIM_REPORT_CSV_H

#include "sim/results/results.h"

/* A row for each run: its axes and seed, every metric of its summary, then its other settings. */
bool csv_write(const struct results *results, FILE *out, struct error *err);

#endif
