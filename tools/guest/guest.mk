# The tests that boot the program in QEMU; docs/evidence/verification.md explains them.

GUEST := build/guest
SYSROOT := $(abspath $(GUEST)/sysroot)
GUEST_PROGRAMS := $(patsubst %.c,$(GUEST)/%,$(wildcard tests/guest/programs/*.c))
GUEST_TESTS ?= tests/guest
CROSS_MAKE = PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_PATH= \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig \
	$(MAKE) --no-print-directory BUILD=$(GUEST) SANITIZE= CFLAGS=-O2 LDFLAGS=-fuse-ld=lld \
	CC='$(CLANG) --target=aarch64-linux-gnu --sysroot=$(SYSROOT)'

.PHONY: test-guest guest-programs
test-guest: guest-programs ## Test hardware counters in an emulated arm64 machine; needs no root
	$(Q)tools/guest/initramfs $(SYSROOT) $(GUEST)/cotenant $(GUEST_PROGRAMS) >$(GUEST)/initramfs
	$(Q)GUEST=$(abspath $(GUEST)) bats --print-output-on-failure $(GUEST_TESTS)

guest-programs:
	$(Q)tools/guest/sysroot $(SYSROOT)
	+$(Q)$(CROSS_MAKE) $(GUEST)/cotenant $(GUEST_PROGRAMS)

$(GUEST_PROGRAMS): %: %.o
	$(call step,LINK)
	$(Q)$(CC) $(C_FLAGS) $(LDFLAGS) -o $@ $^
