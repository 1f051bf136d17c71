# make bench    measures speed, against libCacheSim if CACHESIM names its cachesim.
#               BENCH picks among: small large workloads sweep scale. It needs 1.5 GB in TMPDIR.

BENCH ?= small large workloads sweep
ROUNDS ?= 3

.PHONY: bench
bench:
	@$(MAKE) $(SUBMAKE_FLAGS) all $(BUILD)/scripts/bench/floor
	@python3 -B scripts/bench/bench.py --rounds $(ROUNDS) $(BUILD) $(BENCH)

$(BUILD)/scripts/bench/floor: %: %.o
	@$(LINK) -o $@ $^
