"""usage: workers.py REQUESTS
A forking server in small. Every request wakes all three workers, and one of them handles it.
"""
import os
import select
import sys
import time


def handle():
    end = time.thread_time() + 0.001
    while time.thread_time() < end:
        sum(range(5000))


def serve(requests, replies):
    while True:
        select.select([requests], [], [])
        try:
            if not os.read(requests, 1):
                os._exit(0)
        except BlockingIOError:
            continue
        handle()
        os.write(replies, b".")


requests, to_workers = os.pipe()
from_workers, replies = os.pipe()
os.set_blocking(requests, False)
for _ in range(3):
    if not os.fork():
        os.close(to_workers)
        serve(requests, replies)
for _ in range(int(sys.argv[1])):
    os.write(to_workers, b".")
    os.read(from_workers, 1)
os.close(to_workers)
for _ in range(3):
    os.wait()
