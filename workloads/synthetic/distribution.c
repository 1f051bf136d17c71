#include "workloads/synthetic/distribution.h"

#include "core/random.h"

#include <math.h>

void distribution_fix(struct distribution *distribution, int64_t value)
{
    distribution->shape = SHAPE_UNIFORM;
    distribution->min = distribution->max = value;
}

void distribution_choose(struct distribution *distribution, const int64_t *values,
                         const double *weights, size_t count)
{
    double total = 0, sum = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];
    *distribution = (struct distribution){.shape = SHAPE_CHOICE, .min = INT64_MAX};
    for (size_t i = 0; i < count; i++) {
        if (weights[i] == 0)
            continue;
        sum += weights[i];
        const size_t at = distribution->choice_count++;
        distribution->choices[at].value = values[i];
        distribution->choices[at].last_bits =
            sum / total < 1 ? (uint64_t)(sum / total * 0x1p64) : UINT64_MAX;
        if (values[i] < distribution->min)
            distribution->min = values[i];
        if (values[i] > distribution->max)
            distribution->max = values[i];
    }
}

static int64_t draw_choice(const struct distribution *distribution, uint64_t bits)
{
    size_t first = 0;
    for (size_t count = distribution->choice_count; count > 1; count -= count / 2)
        first += bits > distribution->choices[first + count / 2 - 1].last_bits ? count / 2 : 0;
    return distribution->choices[first].value;
}

static double standard_exponential(uint64_t bits)
{
    return -log((double)((bits >> 11) + 1) * 0x1p-53);
}

/* Box and Muller's method, with the radius from the high bits and the angle from the low. */
static double standard_normal(uint64_t bits)
{
    const double turn = (double)(bits & 0xffffff) * 0x1p-24;
    return sqrt(2 * standard_exponential(bits)) * cos(2 * M_PI * turn);
}

static int64_t scale_mean(const struct distribution *distribution, double factor)
{
    const double value = (double)distribution->mean * factor + 0.5;
    if (value >= (double)distribution->max)
        return distribution->max;
    return (int64_t)value < distribution->min ? distribution->min : (int64_t)value;
}

int64_t distribution_draw(const struct distribution *distribution, uint64_t bits)
{
    const double sigma = distribution->sigma;
    switch (distribution->shape) {
    case SHAPE_CHOICE:
        return draw_choice(distribution, bits);
    case SHAPE_EXPONENTIAL:
        return scale_mean(distribution, standard_exponential(bits));
    case SHAPE_LOGNORMAL:
        return scale_mean(distribution, exp(sigma * (standard_normal(bits) - sigma / 2)));
    case SHAPE_UNIFORM:
        break;
    }
    const uint64_t width = (uint64_t)(distribution->max - distribution->min) + 1;
    return distribution->min + (int64_t)scale_below(bits, width);
}
