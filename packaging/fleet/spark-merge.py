"""Merges more profiles than one machine can hold, giving the same bytes as `flamefold merge`.

usage: spark-submit spark-merge.py LIST OUTPUT [PARTITIONS]

LIST names one profile a line, by a path that every executor can read. flamefold must be on the
executors' PATH. OUTPUT is folded text, written by the driver one partition at a time.
"""
import json
import os
import subprocess
import sys
import tempfile
from typing import Iterable, Iterator

from pyspark import SparkContext, StorageLevel

# A stack and its weight. Both stay bytes: names need not be UTF-8, and weights are exact decimals.
Row = tuple[bytes, bytes]
# Stands in for a stack, which cannot hold a newline, in the row that reports a partition's unit.
UNIT = b"\n"


def merge(lines: Iterable[bytes], *options: str) -> Iterator[Row]:
    """Pipes lines through `flamefold merge`, which reads all of them before it writes."""
    with tempfile.TemporaryFile() as messages:
        with subprocess.Popen(["flamefold", "merge", "--allow-empty", *options],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=messages) as child:
            assert child.stdin and child.stdout
            child.stdin.writelines(line + b"\n" for line in lines)
            child.stdin.close()
            for line in child.stdout:
                stack, _, weight = line[:-1].rpartition(b" ")
                yield stack, weight
        messages.seek(0)
        said = messages.read().decode(errors="replace")
    if child.returncode:
        raise RuntimeError(said or f"flamefold merge ended with status {child.returncode}")
    sys.stderr.write(said)


def merge_files(paths: Iterable[bytes]) -> Iterator[Row]:
    """Folded text has no unit, so each partition reports its own for the driver to compare."""
    with tempfile.NamedTemporaryFile(suffix=".json") as table:
        yield from merge(paths, "--files-from", "-", "-o", "-", "-o", table.name, "--limit", "1")
        with open(table.name, "rb") as written:
            yield UNIT, json.load(written)["unit"].encode()


def merge_rows(rows: Iterable[Row]) -> Iterator[Row]:
    return merge((stack + b" " + weight for stack, weight in rows), "--from", "folded", "--strict")


def main(listing: str, output: str, partitions: str = "") -> None:
    with open(listing, "rb") as lines:
        paths = [os.path.abspath(line.rstrip(b"\r\n")) for line in lines if line.strip()]
    if not paths:
        sys.exit(f"spark-merge: {listing} names no file")
    with SparkContext(appName="flamefold merge") as spark:
        count = int(partitions or 4 * spark.defaultParallelism)
        parts = spark.parallelize(paths, min(count, len(paths))).mapPartitions(merge_files)
        parts.persist(StorageLevel.DISK_ONLY)
        units = parts.filter(lambda row: row[0] == UNIT and row[1]).values().distinct().collect()
        if len(units) > 1:
            sys.exit("spark-merge: the inputs' units differ: " + b", ".join(sorted(units)).decode())
        # Sorting brings equal stacks into one partition, and puts the partitions in order.
        rows = parts.filter(lambda row: row[0] != UNIT).sortByKey(numPartitions=count)
        with open(output + ".part", "wb") as out:
            for stack, weight in rows.mapPartitions(merge_rows).toLocalIterator():
                out.write(stack + b" " + weight + b"\n")
    os.replace(output + ".part", output)


if __name__ == "__main__":
    if not 3 <= len(sys.argv) <= 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
