"""Starts one thread after another, as a server does for each request. Each runs for half a millisecond."""
import threading
import time


def handle():
    while time.thread_time() < 0.0005:
        sum(range(2000))


print("ready", flush=True)
end = time.monotonic() + 60
while time.monotonic() < end:
    thread = threading.Thread(target=handle)
    thread.start()
    thread.join()
