"""usage: thirds.py SECONDS [threads]
Spends equal CPU time in Python, zlib and OpenSSL, each in calls of about a millisecond.
"""
import hashlib
import os
import sys
import threading
import time
import zlib

DATA = os.urandom(30000)


def pure():
    sum([i * i for i in range(20000)])  # hot line


def squeeze():
    zlib.compress(DATA)


def digest():
    hashlib.sha512(DATA * 20).digest()


spent = {pure: 0.0, squeeze: 0.0, digest: 0.0}


def run(functions):
    while min(spent[f] for f in functions) < float(sys.argv[1]) / 3:
        function = min(functions, key=spent.get)
        start = time.thread_time()
        function()
        spent[function] += time.thread_time() - start


print("ready", flush=True)
if sys.argv[2:]:
    for each in spent:
        threading.Thread(target=run, args=([each],), name=f"größe of {each.__name__} worker").start()
else:
    run(list(spent))
