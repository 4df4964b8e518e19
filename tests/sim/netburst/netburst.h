/* A Pentium 4 of model 2. */
#pragma once

#include "x86/cpu.h"

#define BSU_ESCR0  0x3a0
#define FSB_ESCR0  0x3a2
#define FIRM_ESCR0 0x3a4
#define PMH_ESCR0  0x3ac
#define BPU_ESCR0  0x3b2
#define CRU_ESCR0  0x3b8
#define RAT_ESCR0  0x3bc
#define TBPU_ESCR0 0x3c2
#define CRU_ESCR2  0x3cc

#define PEBS_ENABLE      0x3f1
#define PEBS_MATRIX_VERT 0x3f2

#define ESCR_T0_USR BIT(2)
#define ESCR_T0_OS  BIT(3)

extern const struct vendor netburst;

/* An ESCR's value, or 0 if it is powered down because no enabled CCCR selects it. */
uint64_t escr_if_powered(struct cpu *cpu, uint32_t address);

/* Adds what the ESCR at this address sends to its counters. */
void escr_signal(struct cpu *cpu, uint32_t address, struct selection *selection);

void netburst_cpuid(const struct cpu *cpu, uint32_t leaf, uint32_t subleaf, uint32_t result[4]);
