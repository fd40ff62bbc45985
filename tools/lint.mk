# The static checks. Each source file has its own stamp, so they run in parallel and incrementally.

C_FILES = $(shell find bpf examples models user tests tools -name '*.[ch]')
SCRIPTS = $(shell grep -rlE '^\#!.*(sh|bats)$$|^\# shellcheck shell' $(wildcard .ci tools tests examples))
TIDIED := $(patsubst %.c,$(BUILD)/%.tidy,$(SOURCES) $(TEST_SOURCES) $(BENCH_SOURCES) $(BPF_SOURCES))

.PHONY: lint
lint: $(TIDIED) ## Run clang-format, clang-tidy with its analyzer, shellcheck and the layering check
	$(Q)clang-format --dry-run --Werror $(C_FILES)
	$(Q)shellcheck --external-sources $(SCRIPTS)
	$(Q)tools/check-layers

$(BUILD)/tests/%.tidy: TIDY_FLAGS := --checks=-clang-analyzer-*

$(BUILD)/%.bpf.tidy: %.bpf.c $(BUILD)/%.bpf.o .clang-tidy
	$(call step,TIDY)
	$(Q)clang-tidy --quiet $< -- $(BPF_FLAGS) -fno-caret-diagnostics && touch $@

$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	$(call step,TIDY)
	$(Q)clang-tidy --quiet $(TIDY_FLAGS) $< -- $(C_FLAGS) -U_FORTIFY_SOURCE -fno-caret-diagnostics && touch $@
