"""The tables of tensor contractions, from the rows that the programs of benchmarks/einsum print."""

import statistics

from .table import duration, marked, print_table, speed_up_cells

LEAST_SPEED_UP, LEAST_MEAN_SPEED_UP, LEAST_ON_SAMPLE, LEAST_SHARE_OF_BLAS = 0.9, 1.2, 1.0, 0.8
# Relative to the norm or to a typical entry. TF32 would be off by ten times as much.
TOLERANCES = {"fp32": 3e-5, "fp64": 1e-11}


def tolerance(row):
    return TOLERANCES[row["precision"].removeprefix("complex-")]


def failure_of(row, reference=None):
    if "error" in row:
        return row["error"]
    for key in ["spot_error", "peer_spot_error"]:
        if not row.get(key, 0) <= tolerance(row):
            return f"{key.replace('_', ' ')} {row[key]:.0e}"
    if reference and "error" not in reference:
        for key in ["norm", "probe"]:
            if not abs(row[key] - reference[key]) <= tolerance(row) * reference["norm"]:
                return f"the {key} is {row[key]:.9g}, not {reference[key]:.9g}"
    return None


def title(row):
    return row["name"].replace("/", ": ").capitalize()


def mebibytes(count):
    return f"{count / 2**20:.0f}"


def print_rows(header, rows, cells, references=None):
    """Returns whether no row failed."""
    failures = [failure_of(row, (references or {}).get(row["name"])) for row in rows]
    if rows:
        print_table(["Contraction", *header], [[title(row), *([f"**FAILED**, {failure}"] if failure else cells(row))]
                                               for row, failure in zip(rows, failures)])
    return not any(failures)


def print_plans(rows):
    for row in rows:
        if "plan" in row:
            budget = f", within {mebibytes(row['budget'])} MiB" if "budget" in row else ""
            print(f"{title(row)}{budget}\n\n```text\n{row['plan'].rstrip()}\n```\n")


def print_gpu(rows, peer_rows):
    timed = {row["name"]: row for row in rows if "table" not in row}
    peers = {row["name"]: row for row in peer_rows}
    speed_ups = []

    def speed_cells(row):
        own = [row["precision"], duration(row["seconds"]), f"{row['flops'] / row['seconds'] / 1e12:.1f}",
               mebibytes(row["workspace"])]
        peer = peers.get(row["name"], {"error": "it did not run"})
        if "error" in peer:
            return [*own, f"**failed**, {peer['error']}"]
        speed_up, is_sample = peer["seconds"] / row["seconds"], row["name"].startswith("sample/")
        if not is_sample:
            speed_ups.append(speed_up)
        return [*own, duration(peer["seconds"]),
                *speed_up_cells(speed_up, LEAST_ON_SAMPLE if is_sample else LEAST_SPEED_UP)]

    def memory_cells(row):
        unlimited = timed.get(row["name"], {}).get("seconds")
        return [mebibytes(row["budget"]), mebibytes(row["workspace"]),
                marked(mebibytes(row["peak"]), row["peak"] <= row["budget"]), str(row["slices"]),
                duration(row["seconds"]), f"{row['seconds'] / unlimited:.2f}×" if unlimited else "-",
                f"{row['spot_error']:.0e}"]

    all_right = print_rows(["Precision", "weft", "Tflop/s", "Workspace, MiB", "PyTorch", "Speed-up", "Target"],
                           list(timed.values()), speed_cells, peers)
    if speed_ups:
        mean, verdict = speed_up_cells(statistics.geometric_mean(speed_ups), LEAST_MEAN_SPEED_UP)
        print(f"Geometric mean of {len(speed_ups)}, without the sample: {mean} (target: {verdict}).\n")
    all_right &= print_rows(["Budget, MiB", "Planned", "Measured", "Slices", "Time", "Over no budget", "Error"],
                            [row for row in rows if "table" in row], memory_cells, timed)
    return all_right and all("seconds" in peers.get(name, {}) for name in timed)


def print_cpu(rows):
    def cells(row):
        own = [row["precision"], duration(row["seconds"]), f"{row['flops'] / row['seconds'] / 1e9:.1f}"]
        if "peer_seconds" not in row:
            return own
        return [*own, duration(row["peer_seconds"]),
                *speed_up_cells(row["peer_seconds"] / row["seconds"], LEAST_SHARE_OF_BLAS)]

    return print_rows(["Precision", "weft", "Gflop/s", "BLAS", "Speed-up", "Target"], rows, cells)
