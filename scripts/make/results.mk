# make results    regenerates the studies in results/, or in RESULTS=DIR

RESULTS ?= results

.PHONY: results
results:
	@scripts/install-packages run test
	@$(MAKE) $(SUBMAKE_FLAGS) all
	python3 -B scripts/make-results $(BUILD)/evictsim $(RESULTS)
