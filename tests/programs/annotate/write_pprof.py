"""Writes a pprof file from lines such as `main:app.c:3;work:app.c:9+step:app.h:2@0x40 7`.

A plus joins an inlined call to its caller, and an address is in the binary that the arguments name:
PATH BUILD-ID.
"""
import sys


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields: tuple[int, int | bytes]) -> bytes:
    return b"".join(
        varint(key << 3) + varint(value) if isinstance(value, int)
        else varint(key << 3 | 2) + varint(len(value)) + value
        for key, value in fields)


strings = {"": 0}
functions: dict[tuple[str, str], int] = {}
locations: dict[str, int] = {}


def string(text: str) -> int:
    return strings.setdefault(text, len(strings))


def line(text: str) -> tuple[int, bytes]:
    name, file, number = text.rsplit(":", 2)
    return 4, message((1, functions.setdefault((name, file), len(functions) + 1)), (2, int(number)))


out = [(1, message((1, string("samples")), (2, string("count"))))]
for row in sys.stdin:
    stack, count = row.rsplit(None, 1)
    ids = [(1, locations.setdefault(place, len(locations) + 1)) for place in stack.split(";")]
    out.append((2, message(*reversed(ids), (2, int(count)))))
if len(sys.argv) > 1:
    out.append((3, message((1, 1), (3, 1 << 20), (5, string(sys.argv[1])), (6, string(sys.argv[2])))))
for place, number in locations.items():
    calls, _, address = place.partition("@")
    where = [(2, 1), (3, int(address, 16))] if address else []
    out.append((4, message((1, number), *where, *map(line, reversed(calls.split("+"))))))
for (name, file), number in functions.items():
    out.append((5, message((1, number), (2, string(name)), (4, string(file)))))
sys.stdout.buffer.write(message(*out, *((6, text.encode()) for text in strings)))
