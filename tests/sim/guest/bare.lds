/* A probe runs at 4 MiB. QEMU's POWER loader adds that to the physical address by itself. */
ENTRY(start)
PHDRS { all PT_LOAD; }
SECTIONS {
    . = 0x400000;
    .text : AT(PHYSICAL) { *(.text.start) *(.text*) *(.rodata*) *(.data*) *(.got .toc) } :all
    .bss : { *(.bss*) } :all
    /DISCARD/ : { *(.eh_frame*) }
}
