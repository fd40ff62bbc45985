# The tests of the manual; docs/evidence/verification.md explains them.

PAGES ?= README.md examples/README.md $(wildcard docs/*.md docs/*/*.md)

.PHONY: test-docs
test-docs: $(BUILD)/cotenant ## Check the manual's links and flags, and as root run its examples
	$(Q)$(BATS) tests/docs
	$(Q)COTENANT=$(abspath $<) tests/docs/check $(PAGES)
	$(Q)COTENANT=$(abspath $<) tests/docs/run $(PAGES)
