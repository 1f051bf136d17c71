#include "core/base/random.h"
#include "core/settings/option.h"
#include "tests/support/testing.h"

#include <stdio.h>

enum { TRIALS = 20000 };

static struct short_text written(enum option_kind kind, const char *typed)
{
    const struct option_row row = {"option", .kind = kind, .most = 1e300};
    int64_t value, again;
    struct error err;
    assert_true(option_parse(&row, &value, typed, &err));
    const struct short_text text = option_text(&row, &value);
    assert_true(option_parse(&row, &again, text.text, &err));
    if (again != value)
        fail_msg("%s was written as %s, which is another value", typed, text.text);
    return text;
}

TEST(a_time_reads_back_as_it_was)
{
    assert_string_equal(written(OPTION_TIME, "618ns").text, "0.000000618s");
    assert_string_equal(written(OPTION_TIME, "8200ms").text, "8.2s");
    assert_string_equal(written(OPTION_TIME, "100").text, "100s");
    assert_string_equal(written(OPTION_TIME, "0").text, "0s");
    for (uint64_t i = 0; i < TRIALS; i++) {
        char typed[32];
        snprintf(typed, sizeof typed, "%lluns", (unsigned long long)(mix64(i) >> (1 + i % 63)));
        written(OPTION_TIME, typed);
    }
}

TEST(a_real_or_a_share_reads_back_as_it_was)
{
    assert_string_equal(written(OPTION_REAL, "0.99").text, "0.99");
    assert_string_equal(written(OPTION_REAL, "333.3333333333333").text, "333.3333333333333");
    for (uint64_t i = 0; i < TRIALS; i++) {
        char typed[40];
        const double fraction = (double)mix64(i) / 0x1p64;
        snprintf(typed, sizeof typed, "%.17fe%d", fraction, (int)(i % 60) - 30);
        written(OPTION_REAL, typed);
        snprintf(typed, sizeof typed, "%.17g%%", 1 + 9999 * fraction);
        written(OPTION_MEMORY, typed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_time_reads_back_as_it_was),
        cmocka_unit_test(a_real_or_a_share_reads_back_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
