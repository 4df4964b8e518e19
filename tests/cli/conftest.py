import pytest
from support import pmukit


@pytest.fixture
def with_table(tmp_path):
    """Runs a command for skylakex, with this content as the table my.tbl."""
    def run(content, *command):
        (tmp_path / "my.tbl").write_bytes(content.encode() if isinstance(content, str) else content)
        option = [] if command[0] == "lint" else ["--table"]
        return pmukit(*command, "--model", "skylakex", *option, "my.tbl", cwd=tmp_path)
    return run
