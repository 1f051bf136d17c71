/* Decompression, and telling the format by content. */
#include "tests/fuzz/trace_fuzzer.h"

FUZZ_FORMAT(NULL)
