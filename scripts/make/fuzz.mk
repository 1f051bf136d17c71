# make fuzz    runs each tests/fuzz/fuzz_NAME.c under libFuzzer, AddressSanitizer and UBSan
#
# FUZZ_SECONDS is the time for each, and FUZZ_TARGETS="csv monitor" picks some. A target starts from
# tests/fuzz/seeds/NAME/ if that is there, and leaves its corpus and findings in build/fuzz/.

FUZZ_SECONDS ?= 600
FUZZ_CFLAGS ?= -O1 -g
# 0 draws one.
FUZZ_SEED ?= 0
FUZZ_TARGETS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(sort $(wildcard tests/fuzz/fuzz_*.c)))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))

.PHONY: fuzz run-fuzzers $(FUZZ_TARGETS:%=fuzz-%)

fuzz:
	@scripts/install-packages run fuzz
	@$(MAKE) $(SUBMAKE_FLAGS) CC=clang BUILD=$(BUILD)/fuzz CFLAGS='$(FUZZ_CFLAGS)' \
	    SANITIZE=fuzzer-no-link,address,undefined run-fuzzers

$(FUZZERS): %: %.o $(PARTS)
	@$(CC) $(CFLAGS) $(CHECKS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)

# A fuzzer would not come upon a whole archive by itself.
$(BUILD)/corpus/archive: tests/fuzz/seeds/csv/native.csv
	@mkdir -p $@
	@for tool in gzip zstd xz; do \
	    if command -v $$tool >/dev/null; then $$tool -c <$< >$@/$$tool; fi; \
	done

run-fuzzers: $(FUZZ_TARGETS:%=fuzz-%)

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: $(BUILD)/tests/fuzz/fuzz_% $(BUILD)/corpus/archive
	@mkdir -p $(BUILD)/corpus/$*
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -malloc_limit_mb=4096 -seed=$(FUZZ_SEED) \
	    -artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$* $(wildcard tests/fuzz/seeds/$*) \
	    2>$(BUILD)/$*.log || { tail -n 60 $(BUILD)/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(BUILD)/$*.log)"
