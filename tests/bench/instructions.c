/*
 * A QEMU plugin, for one CPU. Whenever the instruction at `mark` runs, it writes to `out` how many
 * have run since power-on. Its arguments are mark=ADDRESS,out=PATH.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "qemu/plugin-api.h"

int qemu_plugin_version = 1;

static uint64_t mark, count;
static FILE *out;

static void on_instruction(unsigned cpu, void *is_mark)
{
    (void)cpu;
    if (is_mark && (fprintf(out, "%" PRIu64 "\n", count) < 0 || fflush(out)))
        abort();
    count++;
}

/* A block's length would be cheaper to add, but under -icount an access to a device cuts it short.
 */
static void on_translation(uint64_t id, struct qemu_plugin_tb *block)
{
    (void)id;
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
        struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(block, i);

        qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_instruction, QEMU_PLUGIN_CB_NO_REGS,
                                               qemu_plugin_insn_vaddr(instruction) == mark ? &mark
                                                                                           : NULL);
    }
}

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv)
{
    (void)info;
    if (argc != 2 || strncmp(argv[0], "mark=", 5) != 0 || strncmp(argv[1], "out=", 4) != 0)
        return -1;
    mark = strtoull(argv[0] + 5, NULL, 0);
    out = fopen(argv[1] + 4, "w");
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    return out ? 0 : -1;
}
