# make fuzz    runs each tests/fuzz/fuzz_NAME.c under libFuzzer, AddressSanitizer and UBSan
#
# FUZZ_SECONDS is the time for each, and FUZZ_TARGETS="csv monitor" picks some. A target starts from
# tests/fuzz/seeds/NAME/ if that is there, and leaves its corpus and findings in build/fuzz/.

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(sort $(wildcard tests/fuzz/fuzz_*.c)))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))

.PHONY: fuzz run-fuzzers

fuzz:
	@$(MAKE) --no-print-directory CC=clang BUILD=$(BUILD)/fuzz CFLAGS='-O1 -g' \
	    SANITIZE=fuzzer-no-link,address,undefined run-fuzzers

$(FUZZERS): %: %.o $(PARTS)
	@$(CC) $(CFLAGS) $(CHECKS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)

# A fuzzer would not come upon a whole archive by itself.
$(BUILD)/corpus/archive: tests/fuzz/seeds/csv/native.csv
	@mkdir -p $@
	@for tool in gzip zstd xz; do \
	    if command -v $$tool >/dev/null; then $$tool -c <$< >$@/$$tool; fi; \
	done

run-fuzzers: $(addprefix $(BUILD)/tests/fuzz/fuzz_,$(FUZZ_TARGETS)) $(BUILD)/corpus/archive
	@set -e; for name in $(FUZZ_TARGETS); do \
	    echo "Fuzzing $$name for $(FUZZ_SECONDS) s"; \
	    mkdir -p $(BUILD)/corpus/$$name; \
	    seeds=tests/fuzz/seeds/$$name; [ -d $$seeds ] || seeds=; \
	    $(BUILD)/tests/fuzz/fuzz_$$name -max_total_time=$(FUZZ_SECONDS) -timeout=20 \
	        -malloc_limit_mb=4096 -artifact_prefix=$(BUILD)/$$name- \
	        $(BUILD)/corpus/$$name $$seeds 2>$(BUILD)/$$name.log || \
	        { tail -n 60 $(BUILD)/$$name.log; exit 1; }; \
	    tail -n 1 $(BUILD)/$$name.log; \
	done
