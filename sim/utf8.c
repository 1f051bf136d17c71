#include "sim/utf8.h"

#include <stdbool.h>
#include <stdint.h>

size_t utf8_printable_bytes(const char *text)
{
    static const uint32_t least_code[] = {0, 0, 0xa0, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (bytes[0] < 0xc0)
        return bytes[0] >= ' ' && bytes[0] <= '~';
    const size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0xffU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    const bool not_in_xml = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;
    return code < least_code[length] || code > 0x10ffff || not_in_xml ? 0 : length;
}

char *utf8_repair(char *text)
{
    for (char *at = text; at && *at;) {
        const size_t bytes = (uint8_t)*at < 0x80 ? 1 : utf8_printable_bytes(at);
        if (!bytes)
            *at = '?';
        at += bytes ? bytes : 1;
    }
    return text;
}
