"""The tables of one process against its peers, held against weft's targets."""

import statistics

from .table import duration, marked, print_table, rate, speed_up_cells
from .trials import same_residual, trials_of

# The least speed-up over the fastest peer. A key applies to every case whose name contains it.
SPEED_UP_TARGETS = {
    "cpu": {"constant": 3, "varying": 1.5, "tiled": 1},
    "gpu": {"5-point 4096^2": 3, "varying": 2, "5-point 128^2": 10, "own size": 10, "tiled": 1.2, "triad": 0.97},
}
TILED_MEAN_TARGETS = {"cpu": 1.4, "gpu": 1.6}
TILED_CASES = 6
LEAST_SHARE_OF_TRIAD = 0.9
LEAST_LARGE_BYTES = 50e6  # in an iteration; less than that waits for latency, not bandwidth
PASSES = {"product": "`q = A * p`", "residual": "`r`", "direction": "`x`, `p`"}
MOST_INSPECTION_ITERATIONS = 20
MOST_MEMORY_OVER_CSR = 2.2
MOST_COMPILE_TIME_OVER_EIGEN = 1.5


class Row:
    """The trials of one case. It has a speed-up only if all of them ran and agree; `remark` says why not."""

    def __init__(self, case, trials):
        self.case = case
        self.trials = trials
        self.ran = {name: trial for name, trial in trials.items() if not trial.error}
        self.weft = self.ran.get("weft")
        self.peers = {name: trial for name, trial in self.ran.items() if name != "weft"}
        self.remark, self.failed = self._verdict()

    def _verdict(self):
        for name, trial in self.trials.items():
            if trial.error:
                return (trial.error, False) if trial.error.startswith("skipped") else (f"{name}: {trial.error}", True)
        if not self.weft or not self.peers:
            return "filtered out", False
        if any(trial.seconds <= 0 for trial in self.ran.values()):
            return "too noisy to time", True
        if self.case != "triad":  # which checks each entry of its answer itself
            for name, peer in self.peers.items():
                if not same_residual(self.weft["residual"], peer["residual"]):
                    return f"residual differs from {name}'s", True
        return None, False

    @property
    def speed_up(self):
        return None if self.remark else min(peer.seconds for peer in self.peers.values()) / self.weft.seconds


def rows_of(results):
    return [Row(case, trials) for case, trials in trials_of(results).items()]


def speed_cells(row, contestants, targets):
    cells = [row.case] + [row.ran[name].time_and_spread() if name in row.ran else "-" for name in contestants]
    if row.remark:
        return [*cells, f"**FAILED**, {row.remark}" if row.failed else row.remark]
    return cells + speed_up_cells(row.speed_up, next((targets[key] for key in targets if key in row.case), None))


def traffic_cells(row, triad_bandwidth):
    weft = row.weft
    shares = [weft[f"{name}_bandwidth"] / triad_bandwidth for name in PASSES]
    again, first = (weft[name] / weft.seconds for name in ["inspection_seconds", "first_inspection_seconds"])
    memory = weft["memory_over_csr"]
    return [row.case, f"{weft['bytes_moved'] / 1e6:.0f} MB", f"{weft.bandwidth / triad_bandwidth:.0%}",
            *(marked(f"{share:.0%}", share >= LEAST_SHARE_OF_TRIAD) for share in shares),
            marked(f"{again:.1f}", again <= MOST_INSPECTION_ITERATIONS) + f" ({first:.1f})",
            marked(f"{memory:.2f}×", memory <= MOST_MEMORY_OVER_CSR)]


def tiled_mean_cells(rows, contestants, target):
    speed_ups = [row.speed_up for row in rows if row.case.startswith("tiled")]
    if len(speed_ups) < TILED_CASES or None in speed_ups:
        return []  # a mean of some could leave out the losers
    mean = statistics.geometric_mean(speed_ups)
    return [["tiled, geometric mean", *["-"] * len(contestants), *speed_up_cells(mean, target)]]


def whole_solve_cells(row, contestants):
    cells = [row.case, f"{next(iter(row.ran.values()))['solve_iterations']:.0f}"]
    for trial in map(row.ran.get, contestants):
        cells += [duration(trial["solve_seconds"]), f"{trial['residual']:.5e}"] if trial else ["-", "-"]
    return cells


def print_speed(suite, results, with_whole_solves):
    """Prints the tables for one build and returns whether no row failed."""
    rows = rows_of(results)
    triad = next(row for row in rows if row.case == "triad")
    solves = [row for row in rows if row is not triad]
    solvers = list(dict.fromkeys(["weft", *(name for row in solves for name in row.trials)]))

    print("Peers: " + "; ".join(result["context"]["peer"] for result in results) + ".")
    print("Time per iteration (median ± median deviation).\n")
    print_table(["Case", *solvers, "Speed-up", "Target"],
                [speed_cells(row, solvers, SPEED_UP_TARGETS[suite]) for row in solves]
                + tiled_mean_cells(rows, solvers, TILED_MEAN_TARGETS[suite]))

    if triad.speed_up:
        bandwidth, target = triad.ran["plain"].bandwidth, SPEED_UP_TARGETS[suite].get("triad", 0)
        print(f"A plain triad moves {bandwidth / 1e9:.1f} GB/s, and `a = b + q * c` runs at "
              f"{marked(f'{triad.speed_up:.2f}', triad.speed_up >= target)} of its speed. Shares of that bandwidth, "
              "for the iteration and for each pass:\n")
        print_table(["Case", "Moved", "Iteration", *PASSES.values(), "Inspection", "Memory / CSR"],
                    [traffic_cells(row, bandwidth) for row in solves
                     if row.weft and row.weft["bytes_moved"] >= LEAST_LARGE_BYTES])

    lines = [whole_solve_cells(row, solvers) for row in solves if row.ran]
    if lines and with_whole_solves:
        print_table(["Whole solve", "Iterations", *(cell for name in solvers for cell in [name, "Residual"])], lines)
    return not any(row.failed for row in rows)


def print_threads(results):
    """`results[threads]` holds weft's trials and the triad."""
    runs = {threads: trials_of([result]) for threads, result in results.items()}
    first = next(iter(runs.values()))
    solves = {case: [run[case]["weft"] for run in runs.values()] for case in first if case != "triad"}
    print("Time per iteration, and in brackets the speed-up over the first column.\n")

    def cells(trials):
        if error := next((trial.error for trial in trials if trial.error), None):
            return [error]
        if not all(same_residual(trial["residual"], trials[0]["residual"]) for trial in trials):
            return ["**FAILED**, the residuals differ"]
        return [f"{duration(trial.seconds)} ({trials[0].seconds / trial.seconds:.1f}×)" for trial in trials]

    lines = [[case, *cells(trials)] for case, trials in solves.items()]
    print_table(["Threads", *map(str, runs)],
                [["plain triad", *(rate(run["triad"]["plain"].bandwidth) for run in runs.values())], *lines])
    return all(len(line) > len(runs) or line[1].startswith("skipped") for line in lines)


def print_compile_time(weft_seconds, eigen_seconds):
    ratio = weft_seconds / eigen_seconds
    target = marked(f"at most {MOST_COMPILE_TIME_OVER_EIGEN}×", ratio <= MOST_COMPILE_TIME_OVER_EIGEN)
    print_table(["Case", "weft", "Eigen", "weft / Eigen", "Target"],
                [["read, CG with Jacobi", duration(weft_seconds), duration(eigen_seconds), f"{ratio:.2f}×", target]])
