/* Distributions of sizes, TTLs and operations. A draw is a function of 64 random bits, so that
 * bits taken from a key give that key the same size every time. */
#ifndef WORKLOADS_SYNTHETIC_DISTRIBUTION_H
#define WORKLOADS_SYNTHETIC_DISTRIBUTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_CHOICES = 256, QUANTILE_BITS = 10, QUANTILE_STEPS = 1 << QUANTILE_BITS };

enum shape { SHAPE_UNIFORM, SHAPE_EXPONENTIAL, SHAPE_LOGNORMAL, SHAPE_CHOICE };

struct distribution {
    enum shape shape;
    int64_t min, max; /* every draw lies between them, ends included */
    int64_t mean;     /* before draws are held to min and max */
    double sigma;
    size_t choice_count;
    union {
        struct {
            int64_t value;
            uint64_t last_bits; /* the highest bits that pick this choice or an earlier one */
        } choices[MAX_CHOICES];
        double quantiles[QUANTILE_STEPS]; /* of an exponential or lognormal, over its mean */
    };
};

void distribution_fix(struct distribution *distribution, int64_t value);
/* At least one weight is above 0. */
void distribution_choose(struct distribution *distribution, const int64_t *values,
                         const double *weights, size_t count);
/* Completes an exponential or lognormal whose fields are set. */
void distribution_tabulate(struct distribution *distribution);
int64_t distribution_draw(const struct distribution *distribution, uint64_t bits);

static inline bool distribution_varies(const struct distribution *distribution)
{
    return distribution->min != distribution->max;
}

#endif
