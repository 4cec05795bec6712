"""The tables of the solvers. Each function returns whether no row failed."""

from .table import duration, marked, print_table, speed_up_cells
from .trials import same_residual, trials_of

AMG = "AMG-CG"
AMG_HEADER = ["Iterations", "Set-up", "Solve", "Total"]
CPU_TARGET = 1.5
MOST_GROWTH, MOST_COMPLEXITY = 1.5, 1.7
GPU_TARGETS = {"GMRES": 1.5, "BiCGSTAB": 1.5, "Multigrid": 2, "Rydberg": 2}

# Targets for the total and the solve, which were set for an H100.
GPU_AMG = {"7-point 128^3": (0.25, 0.021), "5-point 2048^2": (0.4, 0.045)}


def failed(trial):
    return f"**FAILED**, {trial.error}"


def none_failed(cases):
    return not any(trial.error for trials in cases.values() for trial in trials.values())


def print_peers(results):
    for result in results:
        if peer := result["context"].get("peer"):
            print(f"Peer: {peer}.\n")


def amg_cells(trial):
    if trial.error:
        return [failed(trial)]
    return [f"{trial['solve_iterations']:.0f}", duration(trial["set_up_seconds"]), duration(trial["solve_seconds"]),
            trial.time_and_spread()]


def print_cpu(results):
    cases, lines = trials_of(results), []
    for case, trials in cases.items():
        peers = [trial.seconds for name, trial in trials.items() if name != "weft" and not trial.error]
        for name, trial in trials.items():
            compares = name == "weft" and peers and not trial.error
            lines.append([case, name, *amg_cells(trial),
                          *(speed_up_cells(min(peers) / trial.seconds, CPU_TARGET) if compares else [])])
    print_peers(results)
    print_table(["Case", "Solver", *AMG_HEADER, "Over the fastest peer", "Target"], lines)
    return none_failed(cases)


def gpu_amg_line(case, trial):
    known = next((figures for grid, figures in GPU_AMG.items() if grid in case), None)
    if trial.error or not known:
        return [case, *amg_cells(trial)]
    total, solve = known
    return [case, *amg_cells(trial), marked(duration(total), trial.seconds <= total),
            marked(duration(solve), trial["solve_seconds"] <= solve)]


def print_gpu(results):
    cases, amg_lines, lines, all_agree = trials_of(results), [], [], True
    for case, trials in cases.items():
        if case.startswith(AMG):
            amg_lines.append(gpu_amg_line(case, trials["weft"]))
            continue
        lines.append([case, *(failed(trial) if trial.error else trial.time_and_spread() for trial in trials.values())])
        if len(trials) < 2 or not none_failed({case: trials}):
            continue
        weft, cupy = trials["weft"], trials["CuPy"]
        answer = "residual" if "residual" in weft.samples[0] else "observable"
        agree = same_residual(weft[answer], cupy[answer])
        all_agree &= agree
        target = next(target for method, target in GPU_TARGETS.items() if case.startswith(method))
        lines[-1] += [*speed_up_cells(cupy.seconds / weft.seconds, target),
                      f"{answer} {weft[answer]:.6e}" + ("" if agree else f", **but CuPy has {cupy[answer]:.6e}**")]
    print_table(["Case", *AMG_HEADER, "Target, total", "Target, solve"], amg_lines)
    print_peers(results)
    print_table(["One iteration or step", "weft", "CuPy", "Speed-up", "Target", "Result"], lines)
    return all_agree and none_failed(cases)


def print_growth(*series):
    """Each of the series is a list of results, whose growth counts from its first row."""
    lines, all_right = [], True
    for results in series:
        cases, first = trials_of(results), None
        all_right &= none_failed(cases)
        for case, trials in cases.items():
            trial = trials["weft"]
            if trial.error:
                lines.append([case, failed(trial)])
                continue
            iterations, complexity = trial["solve_iterations"], trial["complexity"]
            first = first or iterations
            lines.append([case, f"{trial['levels']:.0f}", f"{iterations:.0f}",
                          marked(f"{iterations / first:.2f}×", iterations <= MOST_GROWTH * first),
                          marked(f"{complexity:.2f}", complexity <= MOST_COMPLEXITY)])
    print_table(["Case", "Levels", "Iterations", f"Growth, at most {MOST_GROWTH}×",
                 f"Complexity, at most {MOST_COMPLEXITY}"], lines)
    return all_right
