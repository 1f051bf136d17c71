# make test-verify   holds the simulator against a real redis-server, or REDIS_SERVER=FILE
# hiredis is used where it is installed; HIREDIS=no builds without it.

HIREDIS ?= $(shell $(CC) $(LANGUAGE) -E -include hiredis/hiredis.h -x c /dev/null >/dev/null 2>&1 && echo yes)
ifeq ($(HIREDIS),yes)
LANGUAGE += -DEVICTSIM_HIREDIS
LIBS += -lhiredis
endif

.PHONY: test-verify
test-verify:
	@scripts/install-packages run test verify
	@$(MAKE) --no-print-directory $(JOBS) all
	EVICTSIM=$(abspath $(BUILD)/evictsim) PYTHONPATH=tests/cli $(UNITTEST) discover -s tests/verify
