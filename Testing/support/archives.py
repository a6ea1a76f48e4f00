"""Model and classifier files, edited as a user or another program might."""

import io
import json
import zipfile

import numpy as np

DROP = object()


def contents(path):
    """The manifest and the arrays."""
    with np.load(path) as stored:
        arrays = dict(stored)
    return json.loads(arrays.pop("manifest.json")), arrays


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def write(path, manifest, arrays, compression=zipfile.ZIP_STORED):
    """An array may be given as the bytes of its entry, or as `DROP`."""
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        for name, each in arrays.items():
            if each is not DROP:
                archive.writestr(f"{name}.npy", each if isinstance(each, bytes) else npy(each))
    return path


def places(value, above=()):
    """The keys that lead to each part of a JSON value. A list's first item stands for all."""
    parts = value.items() if isinstance(value, dict) else ()
    for key, part in enumerate(value[:1]) if isinstance(value, list) else parts:
        yield (*above, key)
        yield from places(part, (*above, key))


def edited(manifest, place, value):
    """A copy with `value` at that place, or with nothing there for `DROP`."""
    copy = holder = json.loads(json.dumps(manifest))
    for key in place[:-1]:
        holder = holder[key]
    if value is DROP:
        del holder[place[-1]]
    else:
        holder[place[-1]] = value
    return copy
