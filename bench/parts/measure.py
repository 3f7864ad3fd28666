"""Runs a command, and writes its exit status, seconds, peak bytes and CPU seconds to a file.

A child's peak memory starts at that of its parent, so the parent must be this small.

Usage: python -IS measure.py REPORT COMMAND...
"""

import os
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
    seconds, peak = time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    with open(sys.argv[1], "w") as report:
        print(os.waitstatus_to_exitcode(status), seconds, peak, usage.ru_utime + usage.ru_stime, file=report)
