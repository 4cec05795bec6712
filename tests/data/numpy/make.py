#!/usr/bin/env python3
"""Writes the files of this folder with NumPy and SciPy themselves. They are committed, so the tests need neither."""

import os
from pathlib import Path

import numpy as np
import scipy.sparse as sparse

os.chdir(Path(__file__).parent)

counting = np.arange(6).reshape(2, 3)
for dtype in "i1 u1 <i2 >u2 >i4 <u4 <i8 >u8 <f2 >f2 <f4 >f4 <f8 >f8".split():
    np.save(f"counting_{dtype.replace('<', 'little_').replace('>', 'big_')}.npy", counting.astype(dtype))
np.save("counting_fortran.npy", np.asfortranarray(counting, float))
for major in 2, 3:
    with open(f"counting_version{major}.npy", "wb") as file:
        np.lib.format.write_array(file, counting.astype(float), version=(major, 0))

np.save("cube_fortran.npy", np.asfortranarray(np.arange(5 * 4 * 7, dtype="i2").reshape(5, 4, 7)))
np.save("bool.npy", [True, False, True])
np.save("complex.npy", np.array([1 + 2j, -0.5j], ">c8"))
np.save("float16.npy", np.array([-1.5, 65504, 2.0**-24, -np.inf, np.nan], "f2"))
np.save("limits.npy", np.array([-(2**63), 2**63 - 1]))
np.save("scalar.npy", 2.5)
np.save("empty.npy", np.zeros((0, 3)))
np.save("pickled.npy", np.array([{}], object))
np.save("structured.npy", np.zeros(1, [("x", "f8"), ("y", "i4")]))
np.save("strings.npy", ["ab", "c"])

A = np.array([[1, 0, 2, 0, 0, 0], [0, 3, 0, 0, 0, 4], [0, 0, 0, 0, 0, 0], [5, 0, 0, 6, 0, 7]], float)
sparse.save_npz("csr.npz", sparse.csr_array(A))
sparse.save_npz("csc.npz", sparse.csc_matrix(A.astype("i2")), compressed=False)
sparse.save_npz("dia.npz", sparse.dia_array(A))
sparse.save_npz("bsr.npz", sparse.bsr_array(A, blocksize=(2, 3)))
sparse.save_npz("complex.npz", sparse.csr_array(A * 1j))
sparse.save_npz("one_axis.npz", sparse.coo_array(A[0]))

# Unsorted, with a duplicate, and with 64-bit indices.
coords = np.array([[3, 0, 3, 1, 0, 3, 1, 3], [5, 2, 0, 1, 0, 3, 5, 5]], "i8")
data = np.array([3, 2, 5, 3, 1, 6, 4, 4], "f4")
sparse.save_npz("coo.npz", sparse.coo_array((data, tuple(coords)), shape=A.shape))
# What load_npz reads too, and save_npz is to write for matrices in a later release.
np.savez("coords.npz", format="coo", shape=A.shape, coords=coords, data=data)

dia = sparse.dia_array(A)
sparse.save_npz("dia_fortran.npz", sparse.dia_array((np.asfortranarray(dia.data), dia.offsets), shape=A.shape))
bsr = sparse.bsr_array(A, blocksize=(2, 3))
bsr.data = np.asfortranarray(bsr.data)
sparse.save_npz("bsr_fortran.npz", bsr)
np.savez("dense.npz", A)
