# A libFuzzer target for each folder in seeds/. docs/evidence/verification.md has the rules.

FUZZERS := $(notdir $(wildcard tests/fuzz/seeds/*))
FUZZ ?= $(FUZZERS)
FUZZ_SECONDS ?= 300
FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
FUZZ_HARNESS := $(filter-out $(FUZZERS:%=tests/fuzz/%.c),$(FUZZ_SOURCES))
FUZZ_FLAGS := -timeout=10 -rss_limit_mb=2048

# Only real fuzzing needs coverage, which would slow the sanitized tests.
SANITIZERS_fuzz := $(SANITIZERS_address) -fsanitize=fuzzer-no-link
ifeq ($(SANITIZE),fuzz)
CFLAGS += -O1
endif

.PHONY: fuzz test-fuzz test-fuzz-output $(FUZZERS:%=fuzz-%) $(FUZZERS:%=test-fuzz-%)

fuzz: ## Run each fuzzer, or FUZZ=name, for FUZZ_SECONDS=300
	$(Q)$(MAKE) --no-print-directory SANITIZE=fuzz $(FUZZ:%=fuzz-%)

test-fuzz: ## Replay the fuzzers' seeds under ASan and UBSan
	$(Q)$(MAKE) --no-print-directory SANITIZE=address $(FUZZ:%=test-fuzz-%) test-fuzz-output

# The corpus grows from run to run. An input that fails is saved beside it.
$(FUZZERS:%=fuzz-%): fuzz-%: $(BUILD)/fuzzers/%
	@mkdir -p $<.corpus
	$(Q)$< $(FUZZ_FLAGS) -max_total_time=$(FUZZ_SECONDS) $<.corpus tests/fuzz/seeds/$*

$(FUZZERS:%=test-fuzz-%): test-fuzz-%: $(BUILD)/fuzzers/%
	$(Q)$< $(FUZZ_FLAGS) tests/fuzz/seeds/$*/* 2>$<.log || { cat $<.log; exit 1; }
	@echo "ok $*"

# A run by hand from another folder. The harness adds a NUL to the input, and so reaches the limit.
test-fuzz-output: $(BUILD)/fuzzers/$(firstword $(FUZZ))
	$(Q)rm -rf $<.elsewhere $<.oom-* && mkdir -p $<.elsewhere/corpus
	$(Q)head -c 1048575 /dev/zero >$<.elsewhere/corpus/large
	$(Q)cd $<.elsewhere && ! $(abspath $<) -runs=0 -max_len=1048575 -malloc_limit_mb=1 corpus 2>log
	$(Q)rm $<.oom-* && rm -r $<.elsewhere
	@echo "ok output"

$(FUZZERS:%=$(BUILD)/fuzzers/%): $(BUILD)/fuzzers/%: $(BUILD)/tests/fuzz/%.o $(BUILD)/fuzzers/all.a
	$(call step,LINK)
	$(Q)$(CC) $(C_FLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/fuzzers/values: private C_FLAGS += -Wl,--wrap=exit

# From an archive, each target takes only what it calls.
$(BUILD)/fuzzers/all.a: $(FUZZ_HARNESS:%.c=$(BUILD)/%.o) $(filter-out %/cli/main.o,$(OBJECTS))
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) rcsT $@ $^
