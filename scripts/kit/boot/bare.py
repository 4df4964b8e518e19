"""Boots the flat POWER image in place of firmware, with a device tree behind it."""

import os
import subprocess
from pathlib import Path

from .errors import UsageError
from .method import Options
from .power import Power
from .request import Boot
from .size import GIB, MIB

# Between the image and the initrd.
TREE_ROOM = 64 << 10
LEAST_MEMORY = 4 * MIB
# QEMU writes a tree of its own here, which the kit passes over.
QEMU_TREE = 16 * MIB

TREE = """/dts-v1/;
/ {{
    model = "QEMU with no firmware";
    #address-cells = <2>;
    #size-cells = <2>;
    memory@0 {{ device_type = "memory"; reg = /bits/ 64 <0 {memory}>; }};
    serial@60300d00103f8 {{ compatible = "ns16550"; reg = /bits/ 64 <0x60300d00103f8 8>; }};
    chosen {{
        stdout-path = "/serial";
        bootargs = [{bootargs} 00];
        linux,initrd-start = <{initrd_start}>;
        linux,initrd-end = <{initrd_end}>;
    }};
}};
"""


class Bare(Power):
    tools = ("cpio", "dtc")
    image = "pmukit-ppc64le.bin"
    kit = "kit.bin"
    usual_memory = 64 * MIB
    is_elf = False

    def __init__(self, boot: Boot, folder: Path) -> None:
        super().__init__(boot, folder)
        self._initrd = (folder / self.kit).stat().st_size + TREE_ROOM
        initrd_end = self._initrd + (folder / self.medium).stat().st_size
        if self.size.memory < LEAST_MEMORY or initrd_end > min(self.size.memory, QEMU_TREE):
            raise UsageError(f"{boot.machine} needs {LEAST_MEMORY // MIB}M of memory, and room "
                             f"for its files below {QEMU_TREE // MIB}M")
        if len(os.fsencode(boot.load_options or "")) > TREE_ROOM // 2:
            raise UsageError("the load options do not fit the device tree")
        source = TREE.format(memory=self.size.memory, initrd_start=self._initrd,
                             initrd_end=initrd_end,
                             bootargs=os.fsencode(boot.load_options or "").hex())
        with (folder / self.kit).open("ab") as image:
            subprocess.run(["dtc", "--quiet", "--out-format=dtb"], input=source.encode(),
                           stdout=image, check=True)

    def options(self) -> Options:
        # With -icount a cycle is an instruction, so every run gives the same counts.
        return [("-machine", "powernv9"), ("-icount", "shift=0"), ("-bios", self.kit),
                ("-device", f"loader,file={self.medium},addr={self._initrd},force-raw=on")]

    def memory(self) -> int:
        """QEMU refuses this board less. The kit is told of no more than was asked for."""
        return max(self.size.memory, GIB)
