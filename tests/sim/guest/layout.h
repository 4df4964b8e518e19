/* The probe's memory, for C and assembly. */
#pragma once

/* RAM that OVMF leaves alone on a machine of 4 GiB. */
#define DATA   0x100000000
#define TABLES 0x140000000
#define CODE   0x150000000

/* The upper half, under both kinds of paging. */
#define ALIASES 0xffff800000000000

/* The leaf entry of the first alias, with 4 KiB pages and four levels. */
#define FIRST_LEAF (TABLES + 0x3000)
