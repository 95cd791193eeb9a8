"""Times `flamefold view FILE` on a pseudo-terminal of 200 by 50.

Prints the seconds until the graph appears, then the milliseconds of the slowest key, and that key.
Each is the median of five runs. A key is timed until the last byte of its answer.
"""
import os
import pty
import select
import statistics
import subprocess
import sys
import termios
import time

KEYS = [*"jjjjl", "\r", "f", "G", "\x7f", "r", *"/check", "\r", "n", "n", "r", "2", "o", "f", "j", "\r",
        "j", "\r", "1", "?", "?"]
QUIET_SECONDS = 0.15


def wait_for_answer(terminal: int, first_wait: float) -> float:
    """The time of the last byte before the terminal falls quiet, or 0 if none came."""
    last = 0.0
    while select.select([terminal], [], [], QUIET_SECONDS if last else first_wait)[0]:
        os.read(terminal, 1 << 16)
        last = time.monotonic()
    return last


def run(path: str) -> tuple[float, list[float]]:
    terminal, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 200))
    start = time.monotonic()
    with subprocess.Popen(["flamefold", "view", path], stdin=theirs, stdout=theirs, stderr=subprocess.DEVNULL,
                          env={**os.environ, "TERM": "xterm-256color"}) as viewer:
        try:
            shown = b""
            while b"help" not in shown:
                if not select.select([terminal], [], [], 120)[0]:
                    sys.exit("the viewer did not appear")
                shown += os.read(terminal, 1 << 16)
            appeared = time.monotonic() - start
            wait_for_answer(terminal, QUIET_SECONDS)
            delays = []
            for key in KEYS:
                start = time.monotonic()
                os.write(terminal, key.encode())
                delays.append(max(wait_for_answer(terminal, 2) - start, 0))
        finally:
            viewer.kill()
    os.close(terminal)
    os.close(theirs)
    return appeared, delays


runs = [run(sys.argv[1]) for _ in range(5)]
delay, key = max((statistics.median(delays[i] for _, delays in runs), key) for i, key in enumerate(KEYS))
print(statistics.median(appeared for appeared, _ in runs), delay * 1000, repr(key))
