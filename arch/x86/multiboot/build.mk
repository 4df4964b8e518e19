# The 32-bit Multiboot image. It needs no more than a Pentium Pro's instructions.
I386_TARGET := --target=i686-linux-gnu -march=i686
i386_SOURCES := $(SHARED_SOURCES) $(PROBE_SOURCES) $(BUILD)/tables-i386.c \
                $(wildcard lib/base/freestanding/*.c arch/x86/*.[cS] arch/x86/multiboot/*.[cS]) \
                $(filter-out %/timer.c,$(wildcard arch/x86/runner/*.[cS]))
i386_CFLAGS := $(COMMON_CFLAGS) $(KIT_CFLAGS) $(I386_TARGET) -ffreestanding -nostdlibinc -fno-pic \
               -mgeneral-regs-only -fno-stack-protector -fno-asynchronous-unwind-tables
$(eval $(call flavour,i386))

# The compiler's own library has 64-bit division.
$(BUILD)/pmukit-i386.elf: arch/x86/multiboot/image.lds $(i386_OBJECTS)
	@echo "LINK $@"
	@ld.lld -m elf_i386 -o $@ -T $^ \
	    "$$($(HOST_CC) $(I386_TARGET) -rtlib=compiler-rt -print-libgcc-file-name)"

ALL += $(BUILD)/pmukit-i386.elf
