/* The first line is --columns, and the rest the file. */
#include "tests/fuzz/trace_fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const uint8_t *newline = memchr(bytes, '\n', length);
    if (!newline)
        return 0;
    const size_t line_length = (size_t)(newline - bytes);
    char *columns = strndup((const char *)bytes, line_length);
    fuzz_trace(newline + 1, length - line_length - 1, "csv", columns);
    free(columns);
    return 0;
}
