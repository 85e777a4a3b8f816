"""Loads and calls an export through TensorFlow's C library, in a process with no TensorFlow.

python c_client.py LIBRARY EXPORT FILE...

TF_LoadSessionFromSavedModel is the loader that TF Serving uses. The library's C API gives a
signature only as bytes, so the few protobuf fields that are needed are read here.
"""

import json
import math
import sys
from ctypes import (
    CDLL,
    Structure,
    byref,
    c_char_p,
    c_float,
    c_int,
    c_int64,
    c_size_t,
    c_void_p,
    string_at,
)
from pathlib import Path

from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

STRING, STRING_BYTES = 7, 24  # TF_STRING, and the size of a TF_TString


class Output(Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


class Buffer(Structure):
    _fields_ = (("data", c_void_p), ("length", c_size_t))


def fields(message, number):
    return [x.data for x in UnknownFieldSet(Empty.FromString(message)) if x.field_number == number]


def entries(message, number):
    """A map field."""
    return {fields(x, 1)[0].decode(): fields(x, 2)[0] for x in fields(message, number)}


class Served:
    def __init__(self, library, export):
        self.library = CDLL(library)
        self.version = self.call("Version", gives=c_char_p).decode()
        self.status, self.graph, meta, options = (
            self.call(f"New{kind}") for kind in ("Status", "Graph", "Buffer", "SessionOptions")
        )
        tags = (c_char_p * 1)(b"serve")
        where = options, None, str(export).encode(), tags, 1
        self.session = self.checked("LoadSessionFromSavedModel", *where, self.graph, meta)
        buffer = Buffer.from_address(meta.value)
        self.signatures = entries(string_at(buffer.data, buffer.length), 5)

    def call(self, name, *arguments, gives=c_void_p):
        function = getattr(self.library, f"TF_{name}")
        function.restype = gives
        result = function(*arguments)
        return c_void_p(result) if gives is c_void_p else result

    def checked(self, name, *arguments):
        result = self.call(name, *arguments, self.status)
        if self.call("GetCode", self.status, gives=c_int):
            raise RuntimeError(self.call("Message", self.status, gives=c_char_p).decode())
        return result

    def predict(self, photos, signature="serving_default"):
        inputs, outputs = (entries(self.signatures[signature], number) for number in (1, 2))
        count, size = len(photos), c_size_t(STRING_BYTES * len(photos))
        tensor = self.call("AllocateTensor", STRING, byref(c_int64(count)), 1, size)
        for string, photo in zip(self.strings(tensor, count), photos, strict=True):
            self.call("StringInit", string)
            self.call("StringCopy", string, photo, c_size_t(len(photo)))
        results = (c_void_p * len(outputs))()
        feed = self.ports([inputs["image_bytes"]]), byref(tensor), 1
        fetch = self.ports(outputs.values()), results, len(outputs)
        self.checked("SessionRun", self.session, None, *feed, *fetch, None, 0, None)
        return {name: self.values(c_void_p(x)) for name, x in zip(outputs, results, strict=True)}

    def ports(self, infos):
        names = [fields(info, 1)[0].split(b":") for info in infos]
        found = [
            Output(self.call("GraphOperationByName", self.graph, name), int(index))
            for name, index in names
        ]
        return (Output * len(found))(*found)

    def strings(self, tensor, count):
        start = self.call("TensorData", tensor).value
        return [c_void_p(start + STRING_BYTES * i) for i in range(count)]

    def values(self, tensor):
        rank = self.call("NumDims", tensor, gives=c_int)
        shape = [self.call("Dim", tensor, axis, gives=c_int64) for axis in range(rank)]
        count = math.prod(shape)
        if self.call("TensorType", tensor, gives=c_int) == STRING:
            flat = [self.text(string) for string in self.strings(tensor, count)]
        else:
            flat = list((c_float * count).from_address(self.call("TensorData", tensor).value))
        for size in reversed(shape[1:]):
            flat = [flat[start : start + size] for start in range(0, len(flat), size)]
        return flat

    def text(self, string):
        size = self.call("StringGetSize", string, gives=c_size_t)
        return string_at(self.call("StringGetDataPointer", string), size).decode()


if __name__ == "__main__":
    library, export, *names = sys.argv[1:]
    served, photos = Served(library, export), [Path(name).read_bytes() for name in names]
    results = {name: served.predict(photos, name) for name in ("serving_default", "explain")}
    assert "tensorflow" not in sys.modules
    print(json.dumps({"version": served.version, **results}))
