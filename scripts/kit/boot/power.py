"""Boots the POWER image as QEMU's kernel, with its files in an initrd."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import ClassVar

from .errors import UsageError
from .machines import MACHINES
from .method import Method, Options
from .request import Boot, built
from .size import GIB
from .stick import read_input

ARCHIVE = "pmukit-ppc64le.cpio"

# QEMU's own small firmware starts in a tenth of a second, where SLOF takes seven. The hash table
# may hold 16M pages, and QEMU is not asked for the speculation controls that it would warn of.
PSERIES = ("x-vof=on,cap-hpt-max-page-size=16M,"
           "cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,cap-ccf-assist=off")
# skiboot powers off through the BMC.
BMC = [("-device", "ipmi-bmc-sim,id=bmc"), ("-device", "isa-ipmi-bt,bmc=bmc,irq=10")]


class Power(Method):
    emulator = "qemu-system-ppc64"
    architecture = "ppc64le"
    tools: ClassVar[tuple[str, ...]] = ("cpio",)
    image = "pmukit-ppc64le.elf"
    kit = "kit.elf"
    medium = "initrd.cpio"
    usual_memory = 2 * GIB
    has_volume = False
    is_elf = True

    def __init__(self, boot: Boot, folder: Path) -> None:
        super().__init__(boot, folder)
        if boot.la57 or boot.read_only or boot.shell is not None:
            raise UsageError(f"{boot.machine} has no five-level paging, stick or UEFI Shell")
        image = boot.image or built(self.image)
        kit = read_input(image)
        if kit.startswith(b"\x7fELF") != self.is_elf:
            kind = "an ELF" if self.is_elf else "a flat"
            raise UsageError(f"{image} is not {kind} file, which {boot.machine} needs")
        (folder / self.kit).write_bytes(kit)
        if boot.catalogue:
            shutil.copyfile(built(ARCHIVE), folder / self.medium)
        self._append(self._files())

    def options(self) -> Options:
        machine = MACHINES[self.boot.machine]
        if machine.board == "pseries":
            options = [("-machine", f"pseries,{PSERIES}"), ("-cpu", machine.cpu)]
        else:
            options = [("-machine", machine.board), *BMC]
        options += [("-kernel", self.kit), ("-initrd", self.medium)]
        if self.boot.load_options is not None:
            options.append(("-append", self.boot.load_options))
        return options

    def topology(self) -> str:
        """The count alone, so that a user's own -smp may add threads to it."""
        return super().topology() if self.boot.sockets else str(self.size.cpus)

    def _files(self) -> dict[str, bytes]:
        autorun = self.boot.autorun()
        files = {} if autorun is None else {"autorun.txt": autorun}
        for file in self.boot.files:
            # The second ends an archive.
            if file.name in (*files, "TRAILER!!!"):
                raise UsageError(f"{file}: the name {file.name} is already taken in the initrd")
            files[file.name] = read_input(file)
        return files

    def _append(self, files: dict[str, bytes]) -> None:
        """A second archive after the shipped one, whose entries it overrides."""
        staging = self.folder / "files"
        staging.mkdir()
        for name, content in files.items():
            (staging / name).write_bytes(content)
        with (self.folder / self.medium).open("ab") as initrd:
            subprocess.run(["cpio", "--create", "--format=newc", "--null", "--quiet"], cwd=staging,
                           input=b"".join(os.fsencode(name) + b"\0" for name in files),
                           stdout=initrd, check=True)
