#include "tests/fuzz/trace_fuzzer.h"

FUZZ_FORMAT("twitter")
