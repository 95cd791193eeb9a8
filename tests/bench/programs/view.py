"""Times `flamefold view FILE` on a pseudo-terminal of 200 by 50.

Prints the seconds until the graph appears, then the milliseconds of the slowest key, and that key.
Each is the median of five runs. A key is timed until the last byte of its answer. The answer to the
first request for source is that lines are being read; the time until they show is printed before the key.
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
        "j", "\r", "1", "?", "?", "2", "s", "j", "n", "x", "a", "1"]
QUIET_SECONDS = 0.15


def wait_for_answer(terminal: int, first_wait: float, until: bytes | None = None) -> float:
    """The time of the last byte before the terminal falls quiet or has shown `until`, or 0 if none came."""
    last, shown = 0.0, b""
    while select.select([terminal], [], [], QUIET_SECONDS if last and not until else first_wait)[0]:
        shown += os.read(terminal, 1 << 16)
        last = time.monotonic()
        if until and until in shown:
            break
    return last


def run(path: str) -> tuple[float, float, list[float]]:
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
                delays.append(max(wait_for_answer(terminal, 2, b"reading lines" if key == "s" else None) - start, 0))
                if key == "s":
                    source = wait_for_answer(terminal, 10, b"total") - start
                    wait_for_answer(terminal, QUIET_SECONDS)
        finally:
            viewer.kill()
    os.close(terminal)
    os.close(theirs)
    return appeared, source, delays


runs = [run(sys.argv[1]) for _ in range(5)]
delay, key = max((statistics.median(delays[i] for *_, delays in runs), key) for i, key in enumerate(KEYS))
print(statistics.median(times[0] for times in runs), delay * 1000, statistics.median(times[1] for times in runs), repr(key))
