/*
 * QEMU 7.2 tells its code generator that a plugin's callbacks read no guest register, so a register
 * may be stale in one, or its value never computed. Later versions let a plugin ask for registers.
 */
#pragma once

/* Corrects this entry in QEMU's table of helpers, or dies. Call it before any CPU runs. */
void helper_reads_registers(const char *name);
