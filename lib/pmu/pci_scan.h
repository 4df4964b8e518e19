/* Which of the PCI functions that the tables mention are there, and in which socket. */
#pragma once

#include "lib/tables/box_type.h"

#define NO_SOCKET (~0U)

struct pci_function {
    u64 address, id;
    unsigned socket;
};

typedef VEC(struct pci_function) census;

/* Searches every bus of every segment, and only reads. False if an error was reported. */
bool census_take(struct arena *arena, const struct uncore *uncore, census *functions);

/* NULL if that socket has no such function. */
const struct pci_function *census_find(const census *functions, struct pci_match match,
                                       unsigned socket);

/* Reads 32 bits, in a job of its own. A failure is reported. */
bool pci_fetch(struct arena *arena, u64 address, u64 *value);
