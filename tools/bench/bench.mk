# Every executable file in tools/bench is a benchmark.

BENCHMARKS = $(sort $(notdir $(shell find tools/bench -maxdepth 1 -type f -perm -u+x)))
# The soak takes an hour, so it runs only when it is named.
BENCH ?= $(filter-out soak,$(BENCHMARKS))
BENCH_SOURCES := $(wildcard tools/bench/lib/*.c)
BENCH_HELPERS := $(BENCH_SOURCES:%.c=$(BUILD)/%)

.PHONY: bench
bench: ## Run the benchmarks, or with BENCH=name one; most need root or sudo
	$(if $(filter-out $(BENCHMARKS),$(BENCH)),$(error BENCH is one of: $(BENCHMARKS)))
	$(Q)tools/bootstrap install bench
	$(Q)$(MAKE) --no-print-directory --silent $(BUILD)/cotenant $(BUILD)/scene $(BENCH_HELPERS)
	$(Q)BUILD=$(BUILD) BPFTOOL=$(BPFTOOL) tools/bench/lib/run $(BENCH)

tests/conformance/live_scenes.bats: $(addprefix $(BUILD)/tools/bench/lib/,bpf_stats duty load)

$(BENCH_HELPERS): %: %.o
	$(call step,LINK)
	$(Q)$(CC) $(C_FLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/tools/bench/lib/friedman: $(filter $(BUILD)/models/%,$(OBJECTS))
$(BUILD)/tools/bench/lib/day: $(filter $(addprefix $(BUILD)/user/,base/% host/% formats/% trace/% cli/messages.o) \
	$(BUILD)/models/%,$(OBJECTS))
