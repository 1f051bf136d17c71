# make          builds build/evictsim; installs nothing
# make run      compares the policies on a built-in workload
# make test     runs the tests
# make lint     runs the linters; FILES=... picks some
# More targets are in scripts/make/. BUILD=DIR with SANITIZE=address,undefined or thread builds a
# checked copy beside the usual one.

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
JOBS := $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell getconf _NPROCESSORS_ONLN))

BREW := $(shell brew --prefix 2>/dev/null)
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(WERROR)
LANGUAGE := -std=c11 -D_GNU_SOURCE -D_DARWIN_C_SOURCE -DEVICTSIM_VERSION='"$(VERSION)"' \
    -I. -Iinclude $(if $(BREW),-isystem $(BREW)/include)
CHECKS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
# Fused multiply-adds would make results differ between processors.
COMPILE = $(CC) $(LANGUAGE) $(CPPFLAGS) $(CFLAGS) $(CHECKS) -ffp-contract=off -pthread -MMD -MP
LIBS := $(if $(BREW),-L$(BREW)/lib) -lcjson -lzstd -lz -llzma -lm -pthread

SOURCES := $(sort $(shell find core sim workloads -name '*.c'))
MAIN := sim/cli/main.c
EMBEDDED := $(BUILD)/embedded/builtin_workloads.o $(BUILD)/embedded/page_assets.o
OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out $(MAIN),$(SOURCES))) $(EMBEDDED)
PARTS := $(BUILD)/parts.a

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(shell find tests -name 'test_*.c')))
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))

.PHONY: all run test check lint clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/evictsim

$(BUILD)/evictsim: $(BUILD)/$(MAIN:.c=.o) $(PARTS)
	$(CC) $(CFLAGS) $(CHECKS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(PARTS): $(OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) $(if $(filter tests/%,$<),-Wall,$(WARNINGS)) -c -o $@ $<

$(BUILD)/embedded/builtin_workloads.c: $(sort $(wildcard workloads/builtin/*.json))
$(BUILD)/embedded/page_assets.c: $(sort $(wildcard sim/report/assets/*))
$(EMBEDDED:.o=.c): scripts/embed
	@mkdir -p $(@D)
	@sh scripts/embed $(basename $(@F)) $(filter-out scripts/embed,$^) >$@

$(EMBEDDED): %.o: %.c
	@$(COMPILE) -c -o $@ $<

$(UNIT_TESTS): %: %.o $(TEST_SUPPORT) $(PARTS)
	@$(CC) $(CFLAGS) $(CHECKS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

# These two call make again, so that the build sees the packages just installed.
run:
	@scripts/install-packages run
	@$(MAKE) --no-print-directory $(JOBS) all
	$(BUILD)/evictsim compare --out out

test:
	@scripts/install-packages run test
	@$(MAKE) --no-print-directory $(JOBS) check

check: $(BUILD)/evictsim $(UNIT_TESTS)
	@set -e; for test in $(UNIT_TESTS); do echo "$$test"; $$test; done
	EVICTSIM=$(abspath $(BUILD)/evictsim) python3 -B -m unittest discover -s tests/cli

lint:
	scripts/lint $(FILES) -- $(LANGUAGE)

clean:
	rm -rf $(BUILD)

include $(wildcard scripts/make/*.mk)
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
