import os
import subprocess
import sys

LOOPS = """
from ulam.arrays import kernel

@kernel
def double(x):
    return 2 * x

@kernel
def quadruple(x):
    return double(double(x))

print(quadruple(3))
"""


def test_loops_compile_where_no_cache_can_be_written(tmp_path):
    # Permissions do not bind root, but nobody can make a folder where a file is.
    (blocked := tmp_path / "__pycache__").touch()
    (script := tmp_path / "loops.py").write_text(LOOPS)
    env = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    done = subprocess.run([sys.executable, script], env=env, capture_output=True, text=True)
    assert done.stdout == "12\n", done.stderr
