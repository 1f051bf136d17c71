/* The samplers against their formulas. Counts may be off by five standard deviations. */
#include "tests/support/testing.h"

#include "workloads/synthetic/workload.h"
#include "workloads/synthetic/zipf.h"

enum { DRAWS = 400000, SUMMED_RANKS = 10000 };

#define assert_share(count, share) \
    assert_near(count, DRAWS *(share), 5 * sqrt(DRAWS * (share)*fabs(1 - (share))) + 1)

/* The sum of r^-skew up to `count`: term by term, then by the trapezoid rule. */
static double harmonic(double count, double skew)
{
    double sum = 0;
    for (int rank = 1; rank <= SUMMED_RANKS && rank <= count; rank++)
        sum += pow(rank, -skew);
    if (count <= SUMMED_RANKS)
        return sum;
    const double area = skew == 1
                            ? log(count / SUMMED_RANKS)
                            : (pow(count, 1 - skew) - pow(SUMMED_RANKS, 1 - skew)) / (1 - skew);
    return sum + area + (pow(count, -skew) - pow(SUMMED_RANKS, -skew)) / 2;
}

static void check_zipf(uint64_t keys, double skew)
{
    static struct zipf zipf;
    zipf_init(&zipf, keys, skew);
    struct random random = random_stream(1, keys);
    double by_bits[65] = {0};
    for (size_t i = 0; i < DRAWS; i++) {
        const uint64_t rank = zipf_draw(&zipf, random_next(&random));
        assert_true(rank < keys);
        by_bits[rank ? 64 - __builtin_clzll(rank) : 0]++;
    }
    const double total = harmonic((double)keys, skew);
    double below = 0;
    for (size_t bits = 0; UINT64_C(1) << bits < keys; bits++) {
        const double share = harmonic(ldexp(1, (int)bits), skew) / total;
        assert_share(below += by_bits[bits], share);
    }
}

TEST(zipf_follows_its_law_at_any_skew_and_size)
{
    const double skews[] = {0, 0.3, 0.999999, 1, 1.2, 2.1, MAX_SKEW};
    const uint64_t sizes[] = {1, 3, 256, 1000, 50000000, MAX_WORKLOAD_KEYS};
    for (size_t i = 0; i < COUNT_OF(skews); i++)
        for (size_t j = 0; j < COUNT_OF(sizes); j++)
            check_zipf(sizes[j], skews[i]);
}

TEST(zipf_gives_each_single_key_its_share)
{
    enum { KEYS = 5000 };
    static struct zipf zipf;
    static double counts[KEYS];
    zipf_init(&zipf, KEYS, 0.5);
    struct random random = random_stream(2, 0);
    for (size_t i = 0; i < DRAWS; i++)
        counts[zipf_draw(&zipf, random_next(&random))]++;
    const double scale = DRAWS / harmonic(KEYS, 0.5);
    double chi_squared = 0;
    for (int rank = 0; rank < KEYS; rank++) {
        const double expected = scale / sqrt(rank + 1);
        chi_squared += pow(counts[rank] - expected, 2) / expected;
    }
    assert_near(chi_squared, KEYS, 5 * sqrt(2 * KEYS));
}

static double draws_up_to(const struct distribution *distribution, double limit)
{
    struct random random = random_stream(3, 0);
    double count = 0;
    for (size_t i = 0; i < DRAWS; i++)
        count += (double)distribution_draw(distribution, random_next(&random)) <= limit;
    return count;
}

/* Evenly spaced bits integrate the quantile function, with no sampling noise. */
static double mean_of(const struct distribution *distribution)
{
    double sum = 0;
    for (uint64_t i = 0; i < 1 << 20; i++)
        sum += (double)distribution_draw(distribution, (2 * i + 1) << 43);
    return sum / (1 << 20);
}

static struct distribution curve(enum shape shape, double sigma)
{
    struct distribution made = {.shape = shape, .max = INT32_MAX, .mean = 100000, .sigma = sigma};
    distribution_tabulate(&made);
    return made;
}

TEST(exponential_has_its_mean_and_tail)
{
    const struct distribution exponential = curve(SHAPE_EXPONENTIAL, 0);
    assert_near(mean_of(&exponential), 100000, 10);
    const double means[] = {0.002, 0.1, 1, 3, 8};
    for (size_t i = 0; i < COUNT_OF(means); i++)
        assert_share(draws_up_to(&exponential, means[i] * 100000), 1 - exp(-means[i]));
}

TEST(lognormal_has_its_mean_and_tails)
{
    const double sigma = 1.2;
    const struct distribution lognormal = curve(SHAPE_LOGNORMAL, sigma);
    assert_near(mean_of(&lognormal), 100000, 30);
    for (int z = -3; z <= 4; z++)
        assert_share(draws_up_to(&lognormal, 100000 * exp(sigma * z - sigma * sigma / 2)),
                     erfc(-z / sqrt(2)) / 2);
}

TEST(draws_beyond_the_bounds_become_the_bounds)
{
    struct distribution bounded = curve(SHAPE_LOGNORMAL, 5);
    bounded.min = 10;
    bounded.max = 200000;
    assert_int_equal(distribution_draw(&bounded, 0), 10);
    assert_int_equal(distribution_draw(&bounded, UINT64_MAX), 200000);
}

TEST(uniform_includes_both_ends)
{
    const struct distribution uniform = {.shape = SHAPE_UNIFORM, .min = 3, .max = 6};
    for (int limit = 2; limit <= 6; limit++)
        assert_share(draws_up_to(&uniform, limit), (limit - 2) / 4.0);
}

TEST(choices_follow_their_weights)
{
    const int64_t values[] = {0, 1, 2, 3, 4, 5, 6};
    const double weights[] = {0, 5, 1, 0, 2, 11, 1};
    struct distribution choice;
    distribution_choose(&choice, values, weights, COUNT_OF(values));
    assert_int_equal(choice.min, 1);
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        sum += weights[i];
        assert_share(draws_up_to(&choice, (double)values[i]), sum / 20);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zipf_follows_its_law_at_any_skew_and_size),
        cmocka_unit_test(zipf_gives_each_single_key_its_share),
        cmocka_unit_test(exponential_has_its_mean_and_tail),
        cmocka_unit_test(lognormal_has_its_mean_and_tails),
        cmocka_unit_test(draws_beyond_the_bounds_become_the_bounds),
        cmocka_unit_test(uniform_includes_both_ends),
        cmocka_unit_test(choices_follow_their_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
