/* The mean of a few samples, and how far off it may be. */
#ifndef SIM_RESULTS_ESTIMATE_H
#define SIM_RESULTS_ESTIMATE_H

#include <stddef.h>

/* Starts zeroed. */
struct samples {
    size_t count;
    double mean, squares;
};

struct estimate {
    double mean;   /* NAN without samples */
    double margin; /* half of the 95% interval, by Student's t; NAN below two samples */
};

/* Ignores NAN. */
void samples_add(struct samples *samples, double value);
struct estimate samples_estimate(const struct samples *samples);

#endif
