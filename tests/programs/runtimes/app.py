"""Spends about the CPU seconds given, most of them in fib()."""
import sys
import time


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


class Handler:
    def serve(self):
        fib(18)
        sorted(range(5000), reverse=True)


print("ready", flush=True)
while time.process_time() < float(sys.argv[1]):
    Handler().serve()
