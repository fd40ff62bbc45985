# The shared library, with its header as programs include it. It is linked from the objects that
# the program is linked from. `make install` fills in library.pc.in.

LIBRARY_NAME := libcotenant-model.so
LIBRARY_SONAME := $(LIBRARY_NAME).0
LIBRARY_OBJECTS := $(filter $(BUILD)/models/%,$(OBJECTS))
LIBRARY_FILES := $(addprefix $(BUILD)/,$(LIBRARY_SONAME) $(LIBRARY_NAME) include/cotenant/model.h)

.PHONY: library
library: $(LIBRARY_FILES) ## Build the model library
all: library
test-programs: $(BUILD)/latency

$(LIBRARY_OBJECTS): private C_FLAGS += -fPIC -fno-semantic-interposition

$(BUILD)/$(LIBRARY_SONAME): $(LIBRARY_OBJECTS) models/library.map
	$(call step,LINK)
	$(Q)$(CC) $(C_FLAGS) $(LDFLAGS) -shared -Wl,-soname,$(LIBRARY_SONAME) \
		-Wl,--version-script,models/library.map -Wl,-Bsymbolic-functions -Wl,--gc-sections \
		-o $@ $(LIBRARY_OBJECTS) $(shell $(PKG_CONFIG) --libs jansson) -lm

$(BUILD)/$(LIBRARY_NAME): $(BUILD)/$(LIBRARY_SONAME)
	$(Q)ln -sf $(LIBRARY_SONAME) $@

$(BUILD)/include/cotenant/model.h: models/model.h
	$(Q)install -D -m 644 $< $@

$(BUILD)/latency: examples/library/latency.c $(BUILD)/$(LIBRARY_NAME) \
		$(BUILD)/include/cotenant/model.h
	$(call step,CC)
	$(Q)$(CC) $(C_FLAGS) -std=c99 -pedantic -I$(BUILD)/include $(LDFLAGS) -o $@ $< \
		-L$(BUILD) -lcotenant-model -Wl,-rpath,'$$ORIGIN'
