"""The tables of the sparse operations, held against weft's targets."""

import math
import statistics

from .table import marked, print_table, speed_up_cells
from .trials import trials_of

TITLES = {
    "spmv": "SpMV, `y = A * x`",
    "spmm": "SpMM, `Y = A * X` with 16 columns",
    "spgemm": "SpGEMM, `Csr C = A * A`",
    "sddmm": "SDDMM, `E = multiply(S, P * transpose(Q))` of rank 16",
    "coo-to-csr": "COO to CSR, from shuffled triplets",
}
NOTES = {
    ("spmm", "CuPy"): "CuPy is given X by columns, as it prefers.",
    ("spgemm", "weft numeric"): "The numeric phase is a repeated `SparsePlan::assign`.",
    ("spgemm", "Eigen"): "Eigen does this on one thread.",
    ("sddmm", "cuSPARSE"): "cuSPARSE leaves out the product with the values of S.",
    ("sddmm", "CuPy"): "CuPy has no SDDMM, and runs `S.data * (P[rows] * Q[S.indices]).sum(axis=1)`.",
    ("sddmm", "Eigen"): "Eigen has no SDDMM, and runs an OpenMP loop of dot products of rows.",
    ("coo-to-csr", "cuSPARSE"): "cuSPARSE neither checks the indices nor looks for duplicates.",
    ("coo-to-csr", "Eigen"): "Eigen does this on one thread.",
}
# The values of cuSPARSE's enumerations.
ALGORITHMS = {
    "spmv": {0: "default", 2: "ALG1", 3: "ALG2"},
    "spmm": {0: "default", 4: "ALG1", 6: "ALG2", 12: "ALG3"},
    "spgemm": {0: "default", 4: "ALG2", 5: "ALG3"},
}

# The least speed-up over each peer. Against cuSPARSE's SpMV, R-MAT has its own, and the other cases one for their mean.
SPEED_UP_TARGETS = {"cuSPARSE": 0.95, "CuPy": 1, "Eigen": 1}
RMAT_TARGET = 1
SPMV_MEAN_TARGET = 1.3
SPMV_MEAN_CASES = 10
MOST_PRODUCTS_PER_REFRESH = 5

# As a share of the result's norm: a hundred times what rounding does, and far less than one wrong entry.
TOLERANCE = 1e-10


def same_result(first, second):
    return (first["result_entries"] == second["result_entries"]
            and math.isclose(first["result_norm"], second["result_norm"], rel_tol=TOLERANCE)
            and abs(first["result_probe"] - second["result_probe"]) <= TOLERANCE * second["result_norm"])


def is_weft(contestant):
    return contestant.startswith("weft")


class Row:
    """The trials of one operation on one matrix. A peer's error is only remarked on; `faults` fail the run."""

    def __init__(self, case, trials):
        self.matrix, self.operation = case.split("/")
        self.trials = trials
        self.ran = {name: trial for name, trial in trials.items() if not trial.error}
        self.remarks, self.faults = [], []
        for name, trial in trials.items():
            if trial.error and trial.error.startswith("skipped"):
                self.remarks = [trial.error]
            elif trial.error:
                (self.faults if is_weft(name) else self.remarks).append(f"{name} failed: {trial.error}")
        if self.operation != "refresh":  # which checks each entry of its answer itself
            self._compare()

    def _compare(self):
        peers = {name: trial for name, trial in self.ran.items() if not is_weft(name)}
        for name in filter(is_weft, self.ran):
            if self.ran[name]["result_out_of_order"]:
                self.faults.append(f"{name} has columns out of order")
            self.faults += [f"{name} differs from {peer}" for peer in peers
                            if not same_result(self.ran[name], peers[peer])]
        if self.ran and not peers:
            self.remarks.append("not checked")

    def ratio(self, numerator, denominator):
        if self.faults or numerator not in self.ran or denominator not in self.ran:
            return None
        return self.ran[numerator].seconds / self.ran[denominator].seconds

    def first_cells(self):
        entries = next((trial["entries"] for trial in self.ran.values() if "entries" in trial.samples[0]), None)
        return [self.matrix, f"{entries:,.0f}" if entries else "-"]

    def time_cell(self, contestant):
        trial = self.ran.get(contestant)
        if not trial:
            return "-"
        if "algorithm" not in trial.samples[0]:
            return trial.time_and_spread()
        return f"{trial.time_and_spread()} ({ALGORITHMS[self.operation][trial['algorithm']]})"

    def remark_cell(self):
        text = "; ".join([f"**FAILED**, {fault}" for fault in self.faults] + self.remarks)
        return " ".join(text.replace("|", "/").split()) or "-"


def target_of(row, peer):
    if (row.operation, peer) == ("spmv", "cuSPARSE"):
        return RMAT_TARGET if row.matrix.startswith("R-MAT") else None
    return SPEED_UP_TARGETS[peer]


def operation_cells(row, own, peers):
    cells = row.first_cells() + [row.time_cell(name) for name in own]
    for peer in peers:
        speed_up = row.ratio(peer, "weft")
        cells += [row.time_cell(peer), *(speed_up_cells(speed_up, target_of(row, peer)) if speed_up else ["-", "-"])]
    return [*cells, row.remark_cell()]


def spmv_mean_cells(rows, peer):
    speed_ups = [row.ratio(peer, "weft") for row in rows if not row.matrix.startswith("R-MAT")]
    if len(speed_ups) < SPMV_MEAN_CASES or None in speed_ups:
        return []  # a mean of some could leave out the losers
    cells = speed_up_cells(statistics.geometric_mean(speed_ups), SPMV_MEAN_TARGET if peer == "cuSPARSE" else None)
    return [["stencil and tiled, geometric mean", "-", "-", "-", *cells]]


def print_operation(operation, rows):
    contestants = list(dict.fromkeys(name for row in rows for name in row.trials))
    own = [name for name in contestants if is_weft(name)]
    peers = [name for name in contestants if not is_weft(name)]
    print(f"#### {TITLES[operation]}\n")
    if notes := [NOTES[operation, name] for name in contestants if (operation, name) in NOTES]:
        print(" ".join(notes) + "\n")
    lines = [operation_cells(row, own, peers) for row in rows]
    if operation == "spmv" and peers:
        lines += spmv_mean_cells(rows, peers[0])
    peer_header = [cell for peer in peers for cell in [peer, "Speed-up", "Target"]]
    print_table(["Case", "Entries", *own, *peer_header, "Remarks"], lines)


def refresh_cells(row):
    setting, assembling = row.ratio("weft", "weft product"), row.ratio("weft assemble", "weft product")
    return [*row.first_cells(), row.time_cell("weft product"), row.time_cell("weft"),
            f"{setting:.1f}" if setting else "-",
            marked(f"at most {MOST_PRODUCTS_PER_REFRESH}", setting <= MOST_PRODUCTS_PER_REFRESH) if setting else "-",
            row.time_cell("weft assemble"), f"{assembling:.1f}" if assembling else "-", row.remark_cell()]


def print_refresh(rows):
    print("#### New values on a pattern\n")
    print("In products with the refreshed matrix. `assemble` takes shuffled triplets.\n")
    header = ["Case", "Entries", "Product", "`set_values`", "Products", "Target", "`assemble`", "Products", "Remarks"]
    print_table(header, [refresh_cells(row) for row in rows])


def print_sparse(results):
    """Prints a table for each operation that ran, and returns whether all of weft's answers were right."""
    rows = [Row(case, trials) for case, trials in trials_of(results).items()]
    print("Peers: " + "; ".join(result["context"]["peer"] for result in results) + ".")
    print("Time per operation (median ± median deviation).\n")
    for operation in TITLES:
        if selected := [row for row in rows if row.operation == operation]:
            print_operation(operation, selected)
    if selected := [row for row in rows if row.operation == "refresh"]:
        print_refresh(selected)
    return not any(row.faults for row in rows)
