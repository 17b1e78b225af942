"""Times pandas, NumPy or h5py on a file: files.py load|save PATH. Saves are atomic, as Mori's are."""
import os
import sys

import h5py
import numpy as np
import pandas as pd

import timing

action, path = sys.argv[1:]
stem, extension = os.path.splitext(path)
copy = stem + "-peer" + extension


def load_hdf5():
    with h5py.File(path) as f:
        return {name: dataset[()] for name, dataset in f.items()}


def save_hdf5(datasets):
    with h5py.File(copy, "w") as f:
        for name, values in datasets.items():
            f[name] = values


load, save = {
    ".csv": (lambda: pd.read_csv(path, dtype=float), lambda table: table.to_csv(copy, index=False)),
    ".dat": (lambda: pd.read_csv(path, sep="\t", header=None, dtype=float), None),
    ".npy": (lambda: np.load(path), lambda array: np.save(copy, array)),
    ".h5": (load_hdf5, save_hdf5),
}[extension]


def sync(name):
    file = os.open(name, os.O_RDONLY)
    os.fsync(file)
    os.close(file)


def save_atomically(value):
    save(value)
    sync(copy)
    os.replace(copy, path)
    sync(os.path.dirname(path))


value = load()
timing.report("seconds", timing.best(load if action == "load" else lambda: save_atomically(value)))
