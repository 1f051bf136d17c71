#include "core/base/array.h"
#include "tests/support/testing.h"

#include <stdlib.h>

TEST(an_array_keeps_its_items_as_it_grows_and_when_it_cannot)
{
    enum { COUNT = 1000 };
    size_t *items = NULL, capacity = 0, count = 0;
    for (; count < COUNT && ARRAY_RESERVE(items, capacity, count + 1); count++)
        items[count] = count;
    assert_int_equal(count, COUNT);

    const size_t had = capacity, too_many = SIZE_MAX / sizeof *items + 1;
    assert_false(ARRAY_RESERVE(items, capacity, too_many));
    assert_int_equal(capacity, had);
    while (count--)
        assert_int_equal(items[count], count);
    free(items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_keeps_its_items_as_it_grows_and_when_it_cannot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
