"""Keeps CPython's parser, compiler, regex engine, JSON and zlib busy for 15 seconds."""
import argparse
import ast
import inspect
import json
import re
import time
import zlib

SOURCE: str = inspect.getsource(argparse)
deadline: float = time.time() + 15
while time.time() < deadline:
    tree = ast.parse(SOURCE)
    compile(tree, "x", "exec")
    ast.unparse(tree)
    dump = ast.dump(tree)
    json.loads(json.dumps(re.findall(r"\w+", dump)))
    zlib.compress(dump.encode())
