# make bench measures flamefold beside the peers on PATH; TOPICS='fold diff' narrows it.
# It fails if a target is missed.
# The workloads, about 2 GB, are made once and kept in WORKLOADS.

WORKLOADS ?= $(BUILD)/workloads

.PHONY: bench
bench:
	@packaging/packages install core modules draw test full bench
	@$(MAKE) all node_modules
	@tests/bench/run $(BUILD) $(WORKLOADS) $(TOPICS)
