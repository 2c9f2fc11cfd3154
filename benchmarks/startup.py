"""How long `ulam --help` takes, beside an empty Python start.

python -m benchmarks.startup
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

TARGET = 15
ROUNDS = 30


def seconds(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main():
    commands = [[sys.executable, "-c", "pass"], [Path(sys.executable).with_name("ulam"), "--help"]]
    # Taking turns gives both the same load. The first round only warms the caches.
    rounds = [[seconds(command) for command in commands] for _ in range(ROUNDS + 1)][1:]
    empty, helped = map(statistics.median, zip(*rounds, strict=True))
    met = helped <= TARGET * empty
    print(f"python -c pass  {1000 * empty:6.1f} ms (median of {ROUNDS})")
    print(f"ulam --help     {1000 * helped:6.1f} ms")
    print(
        f"ratio           {helped / empty:6.1f}    target ≤ {TARGET}: {'met' if met else 'MISSED'}"
    )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
