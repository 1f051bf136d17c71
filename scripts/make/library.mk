# make library   builds libevictsim, static and shared

ABI := 0
ifeq ($(shell uname -s),Darwin)
SHARED_FILE := libevictsim.$(VERSION).dylib
SONAME := libevictsim.$(ABI).dylib
SHARED_LINK := libevictsim.dylib
SHARED_FLAGS = -dynamiclib -install_name '$(LIBDIR)/$(SONAME)' -current_version $(VERSION)
# Apple's partial link makes hidden symbols local by itself.
LOCALISE := true
else
SHARED_FILE := libevictsim.so.$(VERSION)
SONAME := libevictsim.so.$(ABI)
SHARED_LINK := libevictsim.so
SHARED_FLAGS = -shared -Wl,-soname,$(SONAME) -Wl,--as-needed -Wl,--no-undefined
OBJCOPY ?= objcopy
LOCALISE = $(OBJCOPY) --localize-hidden
endif

PIC := $(BUILD)/pic
PIC_FLAGS := -fPIC -fvisibility=hidden -fno-lto
LIBRARY_FRONT := $(PIC)/sim/library/evictsim.o
LIBRARY_SOURCES := $(wildcard sim/*.c) \
    $(filter core/% workloads/% sim/engine/% sim/run/% sim/library/%,$(SOURCES))
LIBRARY_LIBS := $(filter-out -lhiredis,$(LIBS))

.PHONY: library
library: $(BUILD)/libevictsim.a $(BUILD)/$(SHARED_FILE)

$(PIC)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@$(COMPILE) $(PIC_FLAGS) $(WARNINGS) -c -o $@ $<

$(PIC)/builtin_workloads.o: $(BUILD)/embedded/builtin_workloads.c $(BUILD)/flags
	@mkdir -p $(@D)
	@$(COMPILE) $(PIC_FLAGS) -c -o $@ $<

$(PIC)/parts.a: $(LIBRARY_SOURCES:%.c=$(PIC)/%.o) $(PIC)/builtin_workloads.o
	@rm -f $@
	@$(AR) qcs $@ $^

# One object of just what the public functions need, with all other names made local, so that they
# cannot clash with a program's own even when it links statically.
$(PIC)/libevictsim.o: $(LIBRARY_FRONT) $(PIC)/parts.a
	@$(CC) -r -nostdlib -o $@ $^
	@$(LOCALISE) $@

$(BUILD)/libevictsim.a: $(PIC)/libevictsim.o
	@rm -f $@
	@$(AR) qcs $@ $^
	@echo "Built $@"

$(BUILD)/$(SHARED_FILE): $(PIC)/libevictsim.o
	@$(LINK) $(SHARED_FLAGS) -o $@ $^ $(LIBRARY_LIBS)
	@echo "Built $@"

check: $(BUILD)/tests/library/caller
$(BUILD)/tests/library/caller: $(BUILD)/tests/library/caller.o $(PARTS)
	@$(LINK) -o $@ $^ $(LIBS)
