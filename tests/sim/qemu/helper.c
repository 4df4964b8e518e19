#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#include "qemu/helper.h"

#include "model/util.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define TCG_CALL_NO_READ_GLOBALS  0x1
#define TCG_CALL_NO_WRITE_GLOBALS 0x2

/* QEMU's TCGHelperInfo. */
struct helper_info {
    const void *function;
    const char *name;
    unsigned flags, types;
};

/* The table is constant and holds addresses, so it is in the program's RELRO segment. */
struct program {
    char *start, *constants, *constants_end;
};

static int describe_program(struct dl_phdr_info *info, size_t size, void *data)
{
    struct program *program = data;

    (void)size;
    for (unsigned i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives a number */
        char *start = (char *)(info->dlpi_addr + segment->p_vaddr);

        if (segment->p_type == PT_LOAD && !program->start)
            program->start = start;
        if (segment->p_type == PT_GNU_RELRO) {
            program->constants = start;
            program->constants_end = start + segment->p_memsz;
        }
    }
    return 1; /* the program comes before its libraries */
}

static struct helper_info *find_entry(const char *name)
{
    struct program program = {0};

    dl_iterate_phdr(describe_program, &program);
    for (char *at = program.constants;
         at && at + sizeof(struct helper_info) <= program.constants_end; at += sizeof(void *)) {
        struct helper_info *entry = (struct helper_info *)at;

        if (entry->flags == TCG_CALL_NO_READ_GLOBALS && entry->name >= program.start &&
            entry->name < program.constants && strcmp(entry->name, name) == 0)
            return entry;
    }
    die("cannot find %s in QEMU's table of helpers; use Debian 12's QEMU", name);
}

void helper_reads_registers(const char *name)
{
    unsigned *flags = &find_entry(name)->flags;
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    char *page = (char *)flags - (uintptr_t)flags % page_bytes;

    if (mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        die("cannot write to QEMU's table of helpers");
    *flags = TCG_CALL_NO_WRITE_GLOBALS;
    if (mprotect(page, page_bytes, PROT_READ) != 0)
        die("cannot protect QEMU's table of helpers again");
}
