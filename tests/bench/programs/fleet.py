"""usage: fleet.py FOLDED DIR. Writes 10,000 folded files of about 100 KB, sampled from FOLDED."""
import collections
import itertools
import pathlib
import random
import sys

lines: list[bytes] = pathlib.Path(sys.argv[1]).read_bytes().splitlines()
stacks: list[bytes] = [line.rpartition(b" ")[0] for line in lines]
weights: list[float] = list(itertools.accumulate(float(line.rpartition(b" ")[2]) for line in lines))
directory = pathlib.Path(sys.argv[2])
directory.mkdir(exist_ok=True)
generator = random.Random(1)
for host in range(10_000):
    counts: collections.Counter[bytes] = collections.Counter()
    size = 0
    while size < 100_000:
        stack = generator.choices(stacks, cum_weights=weights)[0]
        size += 0 if stack in counts else len(stack)
        counts[stack] += generator.randint(1, 20)
    text = b"".join(b"%s %d\n" % item for item in sorted(counts.items()))
    (directory / f"host{host:05}.folded").write_bytes(text)
