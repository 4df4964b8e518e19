# What `make bench` measures against.
lookup_SOURCES := tests/bench/lookup.c
lookup_CFLAGS := $(HOST_CFLAGS) -D_GNU_SOURCE
$(eval $(call flavour,lookup))

empty_SOURCES := tests/bench/empty.c
empty_CFLAGS := $(efi_CFLAGS)
$(eval $(call flavour,empty))

$(BUILD)/bench-lookup: $(lookup_OBJECTS) $(filter-out %/main.c.o,$(linux_OBJECTS))
	$(HOST_CC) -fuse-ld=lld -o $@ $^ -lpfm

$(BUILD)/bench-empty.efi: $(empty_OBJECTS)
	$(LINK_EFI) /out:$@ $^

BENCH_PRODUCTS += $(BUILD)/bench-lookup $(BUILD)/bench-empty.efi

$(BUILD)/count-instructions.so: tests/bench/instructions.c tests/sim/qemu/plugin-api.h
	$(HOST_CC) $(SIM_CFLAGS) -fPIC -fvisibility=hidden -shared -o $@ $<

$(BUILD)/tidy/tests/bench/instructions.c.ok: TIDY_FLAGS = $(SIM_CFLAGS)
BENCH_PRODUCTS += $(BUILD)/count-instructions.so
TEST_PRODUCTS += $(BUILD)/count-instructions.so
