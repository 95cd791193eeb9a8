"""Writes a pprof profile with five samples at one unnamed address, as an eBPF agent might.

Arguments: the build id, and the address's offset in the file.
"""
import sys

START, OFFSET = 0x55D0C0001000, 0x1000


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    return b"".join(
        varint(key << 3 | 2) + varint(len(value)) + value
        if isinstance(value, bytes)
        else varint(key << 3) + varint(value)
        for key, value in fields
    )


strings = ["", "samples", "count", "/srv/service", sys.argv[1]]
sys.stdout.buffer.write(
    message(
        (1, message((1, 1), (2, 2))),
        (2, message((1, 1), (2, 5))),
        (3, message((1, 1), (2, START), (3, START + 0x10000), (4, OFFSET), (5, 3), (6, 4))),
        (4, message((1, 1), (2, 1), (3, START + int(sys.argv[2], 16) - OFFSET))),
        *((6, text.encode()) for text in strings),
    )
)
