/*
 * OVMF clears each page that it is given back with REP STOSB, which QEMU runs a byte at a time. The
 * host does whole frames of that instead, and leaves what the instruction would have left.
 */
#include "qemu/guest.h"
#include "qemu/plugin-api.h"
#include "x86/isa.h"

#include <string.h>

#define FLAG_DIRECTION BIT(10)

/* Below the first lie ROMs, and between the others flash. */
#define LEGACY_END     BIT(21)
#define PCI_HOLE_START BIT(31)
#define PCI_HOLE_END   BIT(32)

static bool fill_frame(uint64_t address, uint8_t byte)
{
    struct page page;

    if (!x86_translate(address, &page) || page.frame < LEGACY_END ||
        (page.frame >= PCI_HOLE_START && page.frame < PCI_HOLE_END) || !guest_ram(page.frame))
        return false;
    guest_forget_code(page.frame);
    memset((void *)guest_ram(page.frame), byte, FRAME_BYTES);
    return true;
}

/* The registers may be changed here, since the block has not loaded any yet. */
static void on_fill(unsigned cpu, void *data)
{
    uint64_t address = guest_register(REG_RDI);

    (void)cpu;
    (void)data;
    if (address % FRAME_BYTES || (guest_register(REG_FLAGS) & FLAG_DIRECTION))
        return;

    uint64_t count = guest_register(REG_RCX);

    for (; count >= FRAME_BYTES && fill_frame(address, (uint8_t)guest_register(REG_RAX));
         count -= FRAME_BYTES)
        address += FRAME_BYTES;
    guest_set_register(REG_RDI, address);
    guest_set_register(REG_RCX, count);
}

/* From its second round on, the instruction is a block of its own. */
void x86_watch_firmware(struct qemu_plugin_tb *tb)
{
    static const uint8_t rep_stosb[] = {0xf3, 0xaa};
    const struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, 0);

    if (qemu_plugin_insn_size(insn) == sizeof(rep_stosb) &&
        memcmp(qemu_plugin_insn_data(insn), rep_stosb, sizeof(rep_stosb)) == 0 && x86_long_mode())
        qemu_plugin_register_vcpu_tb_exec_cb(tb, on_fill, QEMU_PLUGIN_CB_NO_REGS, NULL);
}
