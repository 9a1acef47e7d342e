#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Pass a NumPy array and a numpy.memmap to a GPU kernel through ctypes, with no copy.

    hmmgpu-cc --module scale.gpu.c -o scale.hmmgpu
    scale.py scale.hmmgpu DIRECTORY

DIRECTORY holds the memmap's temporary file. If libhmmgpu is not installed, put its
directory on LD_LIBRARY_PATH.
"""

import ctypes
import os
import sys
import tempfile
from ctypes import byref, c_char_p, c_double, c_size_t, c_uint32, c_uint64, c_void_p

import numpy
from numpy.typing import NDArray

COUNT = 1 << 18

lib = ctypes.CDLL("libhmmgpu.so.1")
lib.hmmgpu_default_stream.restype = c_void_p
lib.hmmgpu_strerror.restype = c_char_p


class Dim(ctypes.Structure):
    _fields_ = [("x", c_uint32), ("y", c_uint32), ("z", c_uint32)]


class ScaleArgs(ctypes.Structure):
    _fields_ = [("x", c_void_p), ("n", c_size_t), ("factor", c_double)]


class Counters(ctypes.Structure):
    _fields_ = [(name, c_uint64) for name in (
        "gpu_faults", "fault_batches", "cpu_faults", "bytes_to_device", "bytes_to_host",
        "bytes_remote")] + [("others", c_uint64 * 42)]


def check(result: int) -> None:
    if result:
        raise OSError(-result, lib.hmmgpu_strerror(result).decode())


class Scaler:
    def __init__(self, image: str) -> None:
        self.gpu, self.kernel, module = c_void_p(), c_void_p(), c_void_p()
        check(lib.hmmgpu_open(0, 0, byref(self.gpu)))
        check(lib.hmmgpu_module_load(self.gpu, os.fsencode(image), byref(module)))
        check(lib.hmmgpu_module_kernel(module, b"scale", byref(self.kernel)))

    def counters(self) -> Counters:
        counters = Counters()
        check(lib.hmmgpu_get_counters(self.gpu, byref(counters)))
        return counters

    def scale(self, name: str, array: NDArray[numpy.float64], factor: float) -> None:
        """The GPU gets the array's own pointer."""
        if array.dtype != numpy.float64 or not array.flags.c_contiguous:
            raise ValueError("the kernel takes contiguous float64 values")
        args = ScaleArgs(array.ctypes.data, array.size, factor)
        stream = c_void_p(lib.hmmgpu_default_stream(self.gpu))

        before = self.counters()
        check(lib.hmmgpu_launch(stream, self.kernel, Dim(16), Dim(256), byref(args),
                                c_size_t(ctypes.sizeof(args))))
        check(lib.hmmgpu_stream_sync(stream))
        after = self.counters()
        print(f"{name}: {(after.bytes_to_device - before.bytes_to_device) >> 10} KiB migrated,",
              f"{(after.bytes_remote - before.bytes_remote) >> 10} KiB used in place")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    scaler = Scaler(sys.argv[1])
    ramp = numpy.arange(COUNT, dtype=numpy.float64)

    array = ramp.copy()
    scaler.scale("array", array, 2.5)
    if not numpy.array_equal(array, ramp * 2.5):
        sys.exit("the array is wrong")

    with tempfile.NamedTemporaryFile(dir=sys.argv[2]) as file:
        mapped = numpy.memmap(file.name, dtype=numpy.float64, mode="w+", shape=(COUNT,))
        mapped[:] = ramp
        scaler.scale("memmap", mapped, -3.0)
        mapped.flush()
        if not numpy.array_equal(numpy.fromfile(file.name), ramp * -3.0):
            sys.exit("the file is wrong")

    print("NumPy agrees with both results.")
    lib.hmmgpu_close(scaler.gpu)


if __name__ == "__main__":
    main()
