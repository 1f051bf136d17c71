#include "core/request/name.h"

#include "core/request/digits.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t key_stem(const char *bytes, size_t length)
{
    return length ? XXH3_64bits(bytes, length) : 0;
}

uint64_t key_from_name(const char *bytes, size_t length)
{
    const size_t earliest = length > MAX_DIGITS ? length - MAX_DIGITS : 0;
    size_t start = length;
    uint64_t number = 0, place = 1;
    const uint64_t last = length >= 8 ? load_digits(bytes + length - 8) : 0;
    if (non_digits(last)) {
        const size_t count = (size_t)__builtin_clzll(non_digits(last)) / 8;
        if (count > 1 ? bytes[length - count] != '0' : count)
            return key_from_number(key_stem(bytes, length - count),
                                   digits_value(last & last_bytes_mask(count)));
    }
    for (; start >= earliest + 8 && !non_digits(load_digits(bytes + start - 8));
         place *= powers_of_ten[8]) {
        start -= 8;
        number += place * digits_value(load_digits(bytes + start));
    }
    for (; start > earliest && (uint8_t)(bytes[start - 1] - '0') < 10; place *= 10)
        number += place * (uint64_t)(bytes[--start] - '0');
    /* Leading zeros go to the stem, or "007" would be the key "7". */
    while (start + 1 < length && bytes[start] == '0')
        start++;
    const bool too_large = length - start == MAX_DIGITS &&
                           memcmp(bytes + start, "18446744073709551615", MAX_DIGITS) > 0;
    if (start == length || too_large)
        return XXH3_64bits_withSeed(bytes, length, 1);
    return key_from_number(key_stem(bytes, start), number);
}
