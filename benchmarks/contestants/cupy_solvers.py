"""Times an iteration or a step of the cases of bench_solvers_gpu.cu in CuPy, and prints the samples as Google Benchmark
would.

Usage: cupy_solvers.py REPETITIONS CASE...

GMRES and BiCGSTAB are CuPy's own. The others fuse their vector updates into kernels or one call of cuBLAS, keep their
scalars on the device and never wait for it, not even to test for convergence.
The timing mirrors harness/cg_trial.hpp.
"""

import json
import math
import re
import sys

import cupy
from cupyx.scipy import sparse
from cupyx.scipy.sparse import linalg
from scipy.integrate import DOP853

from cupy_sparse import random_vector, seconds_per_launch


def compressed(columns, values, column_count):
    """From an ascending list of columns for each row, without those whose value is zero."""
    is_stored = values != 0
    offsets = cupy.zeros(columns.shape[0] + 1, dtype="i4")
    offsets[1:] = cupy.cumsum(is_stored.sum(axis=1))
    return sparse.csr_matrix((values[is_stored], columns[is_stored].astype("i4"), offsets),
                             shape=(columns.shape[0], column_count))


def laplacian(side):
    k = cupy.arange(side * side)[:, None]
    di, dj = cupy.array([-1, 0, 0, 0, 1]), cupy.array([0, -1, 0, 1, 0])
    i, j = k // side + di, k % side + dj
    is_inside = (i >= 0) & (i < side) & (j >= 0) & (j < side)
    return compressed(i * side + j, is_inside * cupy.array([-1.0, -1.0, 4.0, -1.0, -1.0]), side * side)


def prolongation(side, injects):
    """That of examples/multigrid/hierarchy.hpp. Along a line, fine point i takes from i // 2 and the next."""
    even, odd = ([1.0, 0.0], [0.0, 0.0]) if injects else ([0.5, 0.0], [0.25, 0.25])
    columns = cupy.arange(side)[:, None] // 2 + cupy.arange(2)
    weights = cupy.array([odd if i % 2 else even for i in range(side)]) * (columns < side // 2)
    return compressed((columns[:, None, :, None] * (side // 2) + columns[None, :, None, :]).reshape(-1, 4),
                      (weights[:, None, :, None] * weights[None, :, None, :]).reshape(-1, 4), (side // 2) ** 2)


relax = cupy.ElementwiseKernel("T weights, T b, T Ax", "T x", "x += weights * (b - Ax)", "relax")
advance = cupy.ElementwiseKernel("T alpha, T p, T q", "T x, T r", "x += alpha * p; r -= alpha * q", "advance")
redirect = cupy.ElementwiseKernel("T z, T beta", "T p", "p = z + beta * p", "redirect")


def v_cycle(A, side, grids, injects):
    inverse_diagonal = 1 / A.diagonal()
    weights = 4 / 3 / float((abs(A) @ cupy.ones(A.shape[1]) * inverse_diagonal).max()) * inverse_diagonal
    if grids == 1:
        return lambda b: weights * b
    P = prolongation(side, injects)
    R = P.T.tocsr()
    coarser = v_cycle(R @ (A @ P), side // 2, grids - 1, injects)

    def cycle(b):
        x = weights * b
        x += P @ coarser(R @ (b - A @ x))
        relax(weights, b, A @ x, x)
        return x

    return cycle


def preconditioned_cg(A, b, precondition, iterations):
    x, r, p, last_rz = cupy.zeros_like(b), b.copy(), cupy.zeros_like(b), 1.0
    for _ in range(iterations):
        z = precondition(r)
        rz = r.dot(z)
        redirect(z, rz / last_rz, p)
        q = A @ p
        advance(rz / p.dot(q), p, q, x, r)
        last_rz = rz
    return x


def linear_system(case):
    """The solver as a function of the iterations, their two numbers, and what to report of a solution."""
    side = int(re.search(r"(\d+)\^2", case)[1])
    A, b = laplacian(side), random_vector(side * side, 0)

    def facts(x):
        r = b - A @ x
        return {"residual": float(r.dot(r) / b.dot(b)) ** 0.5}

    if case.startswith("GMRES"):
        return lambda n: linalg.gmres(A, b, rtol=0, restart=30, maxiter=n)[0], (30, 90), facts
    if case.startswith("BiCGSTAB"):
        return lambda n: linalg.bicgstab(A, b, rtol=0, maxiter=n)[0], (5, 25), facts
    injects = "injection" in case
    cycle = v_cycle(A, side, int(re.search(r"(\d+) grids", case)[1]), injects)
    return lambda n: preconditioned_cg(A, b, cycle, n), (5, 25) if injects else (2, 8), facts


def rydberg_model(rows, columns):
    """The flips and the sizes of examples/rydberg/model.hpp. Real values would be converted in each product."""
    atoms = range(rows * columns)
    neighbours = [sum(1 << b for b in atoms if b != a and abs(a // columns - b // columns) <= 1
                      and abs(a % columns - b % columns) <= 1) for a in atoms]
    sets = cupy.zeros(1, dtype="i8")
    for a in atoms:
        sets = cupy.concatenate([sets, sets[sets & neighbours[a] == 0] | 1 << a])

    def keys_of(masks):
        return masks - (sum(masks >> a & 1 for a in atoms) << len(atoms))

    sets = sets[cupy.argsort(keys_of(sets))]
    keys = keys_of(sets)
    i = [cupy.flatnonzero(sets & neighbours[a] == 0) for a in atoms]
    j = [cupy.searchsorted(keys, keys_of(sets[i[a]] ^ 1 << a)) for a in atoms]
    i, j = cupy.concatenate(i), cupy.concatenate(j)
    flips = sparse.coo_matrix((cupy.ones(i.size, dtype=complex), (i, j))).tocsr()
    return flips, -(keys >> len(atoms)).astype("f4")


schroedinger = cupy.ElementwiseKernel("float64 drive, float64 detuning, T flipped, float32 size, T y", "T slope",
                                      "slope = T(0, -1) * (drive * flipped - detuning * size * y)", "schroedinger")


def rydberg(case):
    """As linear_system, for equal steps of DOP853. A stage is one real product with y and the earlier slopes."""
    flips, sizes = rydberg_model(*map(int, re.findall(r"\d+", case)))
    start, step = 4, 0.02
    known = cupy.empty((1 + DOP853.n_stages, sizes.size), dtype=complex)
    weights = [cupy.array([1, *(step * row[:s])]) for s, row in enumerate([*DOP853.A, DOP853.B])]

    def combined(s):
        return (weights[s] @ known[:s + 1].view("f8")).view(complex)

    def run(steps):
        known[0] = 0
        known[0, -1] = 1
        for k in range(steps):
            for s, node in enumerate(DOP853.C):
                t, y = start + (k + node) * step, combined(s) if s else known[0]
                schroedinger(math.sin(math.pi * t / 10) ** 2, 2 * (t / 5 - 1), flips @ y, sizes, y, known[1 + s])
            known[0] = combined(DOP853.n_stages)
        return known[0]

    return run, (2, 12), lambda y: {"observable": float((sizes * abs(y) ** 2).sum())}


def measure(case, repetitions):
    run, (short, long), facts_of = (rydberg if case.startswith("Rydberg") else linear_system)(case)
    run(short)
    facts = facts_of(run(long))

    def sample():
        short_seconds, long_seconds = (seconds_per_launch(lambda: run(length), 1) for length in (short, long))
        return {"real_time": 1e6 * (long_seconds - short_seconds) / (long - short), **facts}

    return [sample() for _ in range(repetitions)]


def main(repetitions, *cases):
    benchmarks = []
    for case in cases:
        try:
            samples = measure(case, int(repetitions))
        except Exception as error:  # whatever it is, it belongs in this row, and the others can still run
            samples = [{"error_occurred": True, "error_message": f"{type(error).__name__}: {error}"}]
        benchmarks += [{"run_name": f"{case}/CuPy", "run_type": "iteration", **sample} for sample in samples]
    json.dump({"context": {"peer": f"CuPy {cupy.__version__}"}, "benchmarks": benchmarks}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
