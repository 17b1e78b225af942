"""Checks with h5py and NumPy what Mori wrote in a folder, and writes files there for Mori to read."""
import os
import sys

import h5py
import numpy as np

os.chdir(sys.argv[1])

with h5py.File("mine.h5") as f:
    assert f.attrs["mori_format"] == 1
    assert f["expect/sz"][...].tolist() == [[1, 2, 3], [4, 5, 6]]
    assert f["op"].dtype == np.complex128 and f["op"][0, 1] == -1j
    assert f["label"].asstr()[()] == "β" and f["ok"].dtype == bool
    assert f["sweep/params/k"][...].tolist() == [1, 2, 3]
    assert np.array_equal(f["sweep/values/x"][...], [[1, 1], [np.nan, np.nan], [3, 9]], equal_nan=True)
    assert list(f["odd"]) == [str(i) for i in range(1, 12)]
    assert f["mori_parameters/tol"][()] == 1e-6
assert np.load("mine.npy").tolist() == [[1, 2j]]

grid = np.arange(12).reshape(3, 4)
with h5py.File("theirs.h5", "w", userblock_size=512) as f:
    for kind in "i1 u2 >i4 u8 f2 f4 >f8 longdouble c8".split():
        f["types/" + kind] = grid.astype(kind)
    for method in "gzip", "lzf":
        f.create_dataset(method, data=np.arange(300000) % 7, compression=method, shuffle=True, fletcher32=True)
    f["large"] = np.arange(300000.0)
    f["large"].attrs["dt"] = 0.5
    f["mask"] = grid > 5
    f["names"] = np.array([b"ab", b"c"])
    f["records"] = np.array([(0.5, 1, b"a"), (1.5, 2, b"b")], dtype=[("t", "f4"), ("n", "i2"), ("s", "S1")])
    f["empty"] = np.zeros((0, 3))
    f["alias"] = h5py.SoftLink("/mask")
    tracks = f.create_dataset("tracks", (2,), dtype=h5py.vlen_dtype("f4"))
    tracks[0], tracks[1] = [1, 2], [3]

with h5py.File("outward.h5", "w") as f:
    f["link"] = h5py.ExternalLink("mine.h5", "/op")
    f.create_dataset("external", (4,), "u1", external=[("mine.npy", 0, 4)])
    layout = h5py.VirtualLayout((2, 3), "f8")
    layout[...] = h5py.VirtualSource("mine.h5", "expect/sz", (2, 3))
    f.create_virtual_dataset("virtual", layout)
    circle = f.create_group("circle")
    circle["again"] = circle
    f.create_dataset("huge", (10**7, 10**7), "f8", chunks=(10, 10))
    f["opaque"] = np.void(b"ab")
