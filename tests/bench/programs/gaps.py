"""usage: gaps.py READY_FILE SECONDS
Spins twenty calls deep. After a second to let a profiler attach, it prints the percentage of the
time in which it did not run."""
import sys
import time


def spin(depth, seconds):
    if depth:
        return spin(depth - 1, seconds)
    last = time.perf_counter()
    end, taken = last + seconds, 0.0
    while last < end:
        now = time.perf_counter()
        if now - last > 2e-6:
            taken += now - last
        last = now
    return 100 * taken / seconds


open(sys.argv[1], "w").close()
spin(20, 1)
print(spin(20, float(sys.argv[2])))
