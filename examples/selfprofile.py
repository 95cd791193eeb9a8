"""Profiles the native stacks of the running Python, through ctypes.

>>> from selfprofile import profiled
>>> with profiled("squeeze.svg"):
...     packed = zlib.compress(data, 9)
"""
import contextlib
import ctypes
import os
from typing import Any, Iterator

_library = ctypes.CDLL("libflamefold.so.1")
_library.flamefold_sampler_new.restype = ctypes.c_void_p
_library.flamefold_sampler_dump.restype = ctypes.c_void_p


def _call(name: str, *arguments: Any) -> ctypes.c_void_p:
    """Calls a function whose last parameter is a struct flamefold_error."""
    error = ctypes.create_string_buffer(1024)
    result = getattr(_library, f"flamefold_{name}")(*arguments, error)
    if result in (None, -1):
        raise OSError(error.value.decode())
    return ctypes.c_void_p(result)


@contextlib.contextmanager
def profiled(path: str) -> Iterator[None]:
    """Writes what the block did to `path`, in the format of its extension."""
    with contextlib.ExitStack() as cleanup:
        sampler = _call("sampler_new", None)
        cleanup.callback(_library.flamefold_sampler_free, sampler)
        _call("sampler_start", sampler)
        yield
        _call("sampler_stop", sampler)
        profile = _call("sampler_dump", sampler, None)
        cleanup.callback(_library.flamefold_profile_free, profile)
        _call("write_file", profile, os.fsencode(path), None)
