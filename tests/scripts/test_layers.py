"""The check of includes that `make lint` runs."""

import subprocess
import sys

import pytest
from support import ROOT

SOUND = {
    "lib/layers.txt": "# lowest first\nlow  the first\n\nhigh the second\n",
    "lib/low/a.h": '#include <stdint.h>\n// #include "lib/high/b.h"\n',
    "lib/high/b.h": '#include "lib/low/a.h"\n',
    "arch/x86/c.h": '#include "efi/d.h"\n',
    "efi/d.h": '#include "lib/high/b.h"\n#include <efi.h>\n',
    "tests/sim/model/e.h": '#include "model/e.h"\n#include "e.h"\n',
}


def lint(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    result = subprocess.run([sys.executable, ROOT / "scripts/kit/layers.py"], cwd=root,
                            capture_output=True, text=True)
    return result.returncode, result.stderr


def test_a_sound_tree(tmp_path):
    assert lint(tmp_path, SOUND) == (0, "")


@pytest.mark.parametrize("file, header, complaint", [
    ("lib/low/x.c", '"lib/high/b.h"', "lib/low may not include lib/high"),
    ("lib/low/deep/x.S", "<lib/high/b.h>", "lib/low may not include lib/high"),
    ("lib/low/x.h", '"../high/b.h"', "lib/low may not include lib/high"),
    ("lib/high/x.c", '"arch/x86/c.h"', "lib/high may not include arch"),
    ("lib/high/x.c", '"efi/d.h"', "lib/high may not include efi"),
    ("efi/x.c", '"arch/x86/c.h"', "efi may not include arch"),
    ("tests/sim/x.c", '"lib/low/a.h"', "tests/sim may not include lib/low"),
    ("tests/sim/x.c", '"../../efi/d.h"', "tests/sim may not include efi"),
])
def test_a_forbidden_include(file, header, complaint, tmp_path):
    status, said = lint(tmp_path, {**SOUND, file: f"\n # include {header}\n"})
    assert status == 1 and said.startswith(f"{file}:2: {complaint} (") and said.count("\n") == 1


@pytest.mark.parametrize("file, named", [("lib/new/x.c", "lib/new"), ("lib/x.h", "lib/x.h")])
def test_code_in_no_layer(file, named, tmp_path):
    assert lint(tmp_path, {**SOUND, file: ""}) == \
        (1, f"{named}: it is in no layer that lib/layers.txt lists\n")
