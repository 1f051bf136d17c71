# make test-cluster    tries the launchers on a private Slurm and sshd; Linux only

.PHONY: test-cluster
test-cluster:
	@scripts/install-packages run test cluster
	@$(MAKE) $(SUBMAKE_FLAGS) all
	EVICTSIM=$(abspath $(BUILD)/evictsim) $(UNITTEST) discover -s tests/cluster
