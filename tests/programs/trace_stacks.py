"""Folds a Chrome trace the plain way, in memory, to check the reader against.

usage: trace_stacks.py time|cpu TRACE
`time` takes events that nest properly, and prints nanoseconds. `cpu` counts V8's samples by the
names of their named functions.
"""

import collections
import decimal
import gzip
import json
import sys


def fold_time(events):
    threads = collections.defaultdict(list)
    begun = collections.defaultdict(list)
    timed = [(i, e) for i, e in enumerate(events) if e.get("ph") in ("X", "B", "E")]
    for place, event in sorted(timed, key=lambda pair: pair[1]["ts"]):
        thread, end = (event["pid"], event["tid"]), event["ts"] + event.get("dur", 0)
        if event["ph"] == "B":
            begun[thread].append((place, event))
            continue
        if event["ph"] == "E":
            place, event = begun[thread].pop()
        args = event.get("args", {})
        if "avg ms" not in args:
            name = event["name"] + (": " + args["detail"] if args.get("detail") else "")
            threads[thread].append((event["ts"], end, place, name))
    stacks = collections.Counter()
    for slices in threads.values():
        stack = []
        for start, end, _, name in sorted(slices, key=lambda s: (s[0], -s[1], -s[2])):
            while stack and stack[-1][0] <= start:
                stack.pop()
            if stack:
                end = min(end, stack[-1][0])
                stacks[stack[-1][1]] -= (end - start) * 1000
                name = stack[-1][1] + ";" + name
            stacks[name] += (end - start) * 1000
            stack.append((end, name))
    return stacks


def fold_cpu(events):
    names, parents, samples = {}, {}, []
    for place, event in enumerate(events):
        if event.get("name") not in ("ProfileChunk", "CpuProfile"):
            continue
        owner = (event["pid"], event.get("id", place))
        profile = event.get("args", {}).get("data", {}).get("cpuProfile", {})
        samples += [(owner, node) for node in profile.get("samples", [])]
        for node in profile.get("nodes", []):
            names[owner, node["id"]] = node["callFrame"].get("functionName") or "(anonymous)"
            if "parent" in node:
                parents[owner, node["id"]] = (owner, node["parent"])
            for child in node.get("children", []):
                parents[owner, child] = (owner, node["id"])
    stacks = collections.Counter()
    for node in samples:
        path = []
        while node:
            path.insert(0, names.get(node, "[unknown]"))
            node = parents.get(node)
        stacks[";".join(name for name in path if name != "(root)")] += 1
    return stacks


with (gzip.open if sys.argv[2].endswith(".gz") else open)(sys.argv[2], "rb") as file:
    trace = json.load(file, parse_float=decimal.Decimal)
fold = fold_time if sys.argv[1] == "time" else fold_cpu
for stack, weight in fold(trace["traceEvents"] if "traceEvents" in trace else trace).items():
    if weight:
        print(stack, int(weight))
