"""Times CuPy's sparse operations, and prints the samples as Google Benchmark would.

Usage: cupy_sparse.py FOLDER REPETITIONS MATRIX/OPERATION...

FOLDER holds the arrays that `bench_sparse_gpu --cupy-inputs=FOLDER` saved. The operands, the timing and the fingerprint
mirror problems/operands.hpp, harness/operation_trial.hpp and harness/fingerprint.hpp.
"""

import functools
import json
import math
import sys
import time

import cupy
import numpy
from cupyx.scipy import sparse

DENSE_COLUMNS = 16
WARM_UP_RUNS = 4
SAMPLE_SECONDS = 0.01


def random_vector(size, seed):
    """The numbers of problems/random.hpp."""
    word = numpy.uint64
    bits = cupy.arange(size, dtype=word) + word(((0xFFFFFFFF - seed) << 32) + 1)
    bits = bits * word(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> word(30)) * word(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> word(27)) * word(0x94D049BB133111EB)
    return ((bits ^ bits >> word(31)) >> word(11)).astype(numpy.float64) * 2.0**-52 - 1.0


def dense_operand(A, seed):
    return random_vector(A.shape[0] * DENSE_COLUMNS, seed).reshape(-1, DENSE_COLUMNS)


def spmm(A):
    X = cupy.asfortranarray(dense_operand(A, 0))  # or CuPy would reorder it in every product
    return lambda: A @ X


def spgemm(A):
    return lambda: A @ A


def sddmm(S):
    """CuPy has none, so this is what its user would write. It gives the values, on the pattern of S."""
    P, Q = dense_operand(S, 1), dense_operand(S, 2)
    rows = S.tocoo().row
    return lambda: S.data * (P[rows] * Q[S.indices]).sum(axis=1)


def coo_to_csr(A):
    entries = A.tocoo()
    order = cupy.argsort(random_vector(A.nnz, 6))
    i, j, v = entries.row[order], entries.col[order], entries.data[order]
    return lambda: sparse.coo_matrix((v, (i, j)), shape=A.shape).tocsr()


OPERATIONS = {"spmm": spmm, "spgemm": spgemm, "sddmm": sddmm, "coo-to-csr": coo_to_csr}


@functools.lru_cache(maxsize=1)
def load(stem):
    values, columns, offsets = (cupy.asarray(numpy.fromfile(f"{stem}.{part}", dtype))
                                for part, dtype in [("values", "f8"), ("columns", "i4"), ("offsets", "i4")])
    return sparse.csr_matrix((values, columns, offsets), shape=(offsets.size - 1,) * 2)


def fingerprint(result, A):
    if result.ndim == 1:
        result = sparse.csr_matrix((result, A.indices, A.indptr), shape=A.shape)
    values = result.data if sparse.issparse(result) else result.ravel()
    u, w = random_vector(result.shape[0], 3), random_vector(result.shape[1], 4)
    return {"result_entries": int(values.size), "result_norm": math.sqrt(float(values.dot(values))),
            "result_probe": float(u.dot(result.dot(w)))}


def seconds_per_launch(launch, launches):
    cupy.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    for _ in range(launches):
        launch()
    cupy.cuda.runtime.deviceSynchronize()
    return (time.perf_counter() - start) / launches


def measure(A, operation, repetitions):
    launch = OPERATIONS[operation](A)
    warm_up = [seconds_per_launch(launch, 1) for _ in range(WARM_UP_RUNS)]
    batch = max(1, int(SAMPLE_SECONDS / warm_up[-1]))
    facts = fingerprint(launch(), A)
    return [{"real_time": 1e6 * seconds_per_launch(launch, batch), **facts} for _ in range(repetitions)]


def main(folder, repetitions, *rows):
    benchmarks = []
    for row in rows:
        matrix, operation = row.split("/")
        try:
            cupy.get_default_memory_pool().free_all_blocks()
            samples = measure(load(f"{folder}/{matrix}"), operation, int(repetitions))
        except Exception as error:  # whatever it is, it belongs in this row, and the others can still run
            samples = [{"error_occurred": True, "error_message": f"{type(error).__name__}: {error}"}]
        benchmarks += [{"run_name": f"{row}/CuPy", "run_type": "iteration", **sample} for sample in samples]
    json.dump({"context": {"peer": f"CuPy {cupy.__version__}"}, "benchmarks": benchmarks}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
