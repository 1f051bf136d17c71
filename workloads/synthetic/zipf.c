#include "workloads/synthetic/zipf.h"

#include <math.h>
#include <stddef.h>

enum { RANKS_PER_WIDTH = 128 };

/* The sum of r^-skew over first < r <= end. Wide bands lie so far out that the integral is good to
 * a few parts in a million; expm1 keeps it so as the skew nears 1. */
static double band_weight(uint64_t first, uint64_t end, double skew)
{
    if (end - first == 1)
        return pow((double)end, -skew);
    const double from = (double)first + 0.5, power = 1 - skew;
    const double span = log1p((double)(end - first) / from);
    return pow(from, power) * (power == 0 ? span : expm1(power * span) / power);
}

static size_t next_heavy(const double *load, size_t from, size_t count)
{
    while (from < count && load[from] < 1)
        from++;
    return from;
}

/* Tops up each slot whose load is below 1 from one above it. A donor that drops below 1 is topped
 * up in its turn: at once if the sweep has passed it. */
static void fill_slots(struct zipf *zipf, double *load, size_t count)
{
    for (size_t i = 0; i < count; i++)
        zipf->slots[i] = load[i] > 0 ? i : 0;
    size_t heavy = next_heavy(load, 0, count);
    for (size_t i = 0; i < count; i++)
        for (size_t light = i; heavy < count && light <= i && load[light] < 1;) {
            const uint64_t threshold = (uint64_t)(load[light] * 0x1p64) & ~zipf->mask;
            zipf->slots[light] = threshold | heavy;
            load[heavy] -= 1 - load[light];
            light = heavy;
            heavy = next_heavy(load, heavy, count);
        }
}

void zipf_init(struct zipf *zipf, uint64_t keys, double skew)
{
    double load[ZIPF_MAX_BANDS] = {0}, total = 0;
    size_t bands = 0, slots = 1;
    for (uint64_t first = 0, end; first < keys; first = end, bands++) {
        end = first + (first < RANKS_PER_WIDTH ? 1 : first / RANKS_PER_WIDTH);
        end = end < keys ? end : keys;
        zipf->first_rank[bands] = first;
        total += load[bands] = band_weight(first, end, skew);
    }
    while (slots < bands)
        slots *= 2;
    zipf->first_rank[bands] = keys;
    for (size_t i = 0; i < bands; i++)
        load[i] *= (double)slots / total;
    zipf->mask = slots - 1;
    fill_slots(zipf, load, slots);
}
