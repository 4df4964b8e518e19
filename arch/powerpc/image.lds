/*
 * One segment that runs wherever it is put, with its entry at the first byte. Zeroed data and the
 * stack are in the file too, since skiboot runs the file in place and clears nothing.
 */
ENTRY(image_start)

PHDRS {
    image PT_LOAD FLAGS(7);
}

SECTIONS {
    . = 0;
    .text : { KEEP(*(.head)) *(.text .text.*) } :image
    .rodata : { *(.rodata .rodata.*) }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .hash : { *(.hash) }
    .gnu.hash : { *(.gnu.hash) }
    .dynamic : { *(.dynamic) }
    .rela.dyn : ALIGN(8) {
        relocations_start = .;
        *(.rela.dyn)
        relocations_end = .;
    }
    .got : ALIGN(256) { *(.got .toc) }
    .branch_lt : { *(.branch_lt) }
    /* The flat file ends exactly where the image does, so that a device tree can follow it. */
    .data : { *(.data .data.* .bss .bss.* COMMON) . = ALIGN(8); QUAD(0) }
    image_end = .;
    /DISCARD/ : { *(.comment .eh_frame) }
}
