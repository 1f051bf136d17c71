#include "core/base/units.h"
#include "tests/support/testing.h"

static int64_t parsed(bool (*parse)(const char *, int64_t *), const char *text)
{
    int64_t value;
    return parse(text, &value) ? value : -1;
}

TEST(sizes_use_redis_units)
{
    assert_int_equal(parsed(parse_bytes, "1k"), 1000);
    assert_int_equal(parsed(parse_bytes, "2GB"), INT64_C(2147483648));
    assert_int_equal(parsed(parse_bytes, "1.5gb"), 1610612736);
    const char *wrong[] = {"", "mb", "1tb", "1 mb", "-1", "0.2", "1,5gb", "99999999999gb"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(parsed(parse_bytes, wrong[i]), -1);
}

TEST(times_are_exact_to_the_nanosecond)
{
    assert_int_equal(parsed(parse_time, "1798216236.985"), INT64_C(1798216236985000000));
    assert_int_equal(parsed(parse_time, "1.7us"), 1700);
    assert_int_equal(parsed(parse_time, "2w"), NS_PER_S * 14 * 86400);
    assert_int_equal(parsed(parse_time, "1e30"), -1);
}

TEST(an_options_time_is_rounded_and_an_inputs_is_cut)
{
    assert_int_equal(parsed(parse_time, "6.179999999999999e-07s"), 618);
    assert_int_equal(parsed(parse_time, "0.30000000000000004"), 300 * NS_PER_MS);
    assert_int_equal(parsed(parse_time, "1.49ns"), 1);
    assert_int_equal(parsed(parse_time, "153722867.28091293013m"), -1); /* rounds up to 2^63 */
    assert_int_equal(parsed(parse_input_time, "0.009999999999999998"), 10 * NS_PER_MS - 1);
}

TEST(counts_are_whole)
{
    assert_int_equal(parsed(parse_count, "1.5M"), 1500000);
    assert_int_equal(parsed(parse_count, "1e6"), 1000000);
    assert_int_equal(parsed(parse_count, "1.5"), -1);
}

TEST(figures_read_easily)
{
    assert_string_equal(format_count(1234567).text, "1,234,567");
    assert_string_equal(format_bytes(12582912).text, "12.0 MiB");
    assert_string_equal(format_seconds(0.025).text, "25.0 ms");
}

TEST(a_mistyped_name_gets_the_nearest)
{
    const char *const names[] = {"allkeys-lru", "volatile-ttl", NULL};
    struct error err;
    size_t index;
    assert_true(name_find("policy", "Volatile_TTL", name_in_array, names, &index, &err));
    assert_int_equal(index, 1);
    assert_false(name_find("policy", "allkeys-lur", name_in_array, names, &index, &err));
    assert_contains(err.message, "did you mean 'allkeys-lru'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_use_redis_units),
        cmocka_unit_test(times_are_exact_to_the_nanosecond),
        cmocka_unit_test(an_options_time_is_rounded_and_an_inputs_is_cut),
        cmocka_unit_test(counts_are_whole),
        cmocka_unit_test(figures_read_easily),
        cmocka_unit_test(a_mistyped_name_gets_the_nearest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
