"""Times `torch.einsum(...).contiguous()` on the contractions of a file, and prints a line of JSON for each.

Usage: torch_einsum.py FILE REPETITIONS REGEX

The inputs, the fingerprint and the timing mirror trial.hpp. PyTorch cannot copy a tensor of more than 25 axes that do
not merge, so it also gets each equation with neighbouring labels merged, which costs nothing. The faster form counts.
"""

import json
import math
import re
import statistics
import sys
import time
from pathlib import Path

import torch

PRECISIONS = {"fp32": torch.float32, "fp64": torch.float64,
              "complex-fp32": torch.complex64, "complex-fp64": torch.complex128}
PIECE = 2**26


def contractions(file):
    """The name, type, terms (the last is the result's) and extents of each."""
    for line in Path(file).read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            family, name, precision, equation, sizes, _ = line.split(" | ")
            given = {label: int(extent) for labels, extent in re.findall(r"(\S+)=(\d+)", sizes) for label in labels}
            terms = re.split(",|->", equation)
            extents = {label: given.get(label) or given["*"] for label in "".join(terms)}
            yield f"{family}/{name}", PRECISIONS[precision], terms, extents


def merged(terms, extents):
    """Joins two labels wherever the one never occurs without the other right behind it."""
    for term in terms:
        for first, second in zip(term, term[1:]):
            if all(first + second in other or not {first, second} & set(other) for other in terms):
                return merged([other.replace(second, "") for other in terms],
                              {**extents, first: extents[first] * extents[second]})
    return terms, extents


def centred_uniform(stream, first, count):
    """As in examples/common/portable_random.hpp, less a half. PyTorch has only signed shifts."""
    def shifted(z, bits):
        return (z >> bits) & (2**(64 - bits) - 1)

    z = (torch.arange(first, first + count, device="cuda") + (stream << 32) + 1) * (0x9E3779B97F4A7C15 - 2**64)
    z = (z ^ shifted(z, 30)) * (0xBF58476D1CE4E5B9 - 2**64)
    z = (z ^ shifted(z, 27)) * (0x94D049BB133111EB - 2**64)
    return shifted(z ^ shifted(z, 31), 11).double() * 2.0**-53 - 0.5


def pieces_with_draws(tensor, stream):
    flat = tensor.view(-1)
    parts = torch.view_as_real(flat).view(-1) if flat.is_complex() else flat
    for k, piece in enumerate(parts.split(PIECE)):
        yield piece, centred_uniform(stream, k * PIECE, len(piece))


def drawn(entries, dtype, stream):
    tensor = torch.empty(entries, dtype=dtype, device="cuda")
    for piece, draws in pieces_with_draws(tensor, stream):
        piece.copy_(draws)
    return tensor


def fingerprint(result):
    squares = probe = 0.0
    for piece, draws in pieces_with_draws(result, 0):
        squares += piece.double().square().sum().item()
        probe += (piece.double() * draws).sum().item()
    return {"norm": math.sqrt(squares), "probe": probe}


def seconds_per_call(work, calls):
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def measure(entries, terms, extents, repetitions):
    equation = ",".join(terms[:-1]) + "->" + terms[-1]
    operands = [flat.view([extents[label] for label in term]) for flat, term in zip(entries, terms)]

    def work():
        return torch.einsum(equation, *operands).contiguous()

    try:
        figures = fingerprint(work())
    except RuntimeError as error:
        return {"error": str(error).splitlines()[0]}
    work()  # its memory is now in PyTorch's cache
    calls = min(max(int(0.03 / seconds_per_call(work, 1)), 1), 1000)
    return {**figures, "seconds": statistics.median(seconds_per_call(work, calls) for _ in range(repetitions))}


def main():
    file, repetitions, wanted = sys.argv[1:]
    torch.set_float32_matmul_precision("highest")  # no TF32
    paths = "with" if torch.backends.opt_einsum.is_available() else "without"
    print(json.dumps({"peer": f"PyTorch {torch.__version__} {paths} opt_einsum"}), flush=True)
    for name, dtype, terms, extents in contractions(file):
        if not re.search(wanted, name):
            continue
        entries = [drawn(math.prod(extents[label] for label in term), dtype, stream)
                   for stream, term in enumerate(terms[:-1], 1)]
        forms = [(terms, extents)]
        if merged(terms, extents) not in forms:
            forms.append(merged(terms, extents))
        outcomes = [measure(entries, *form, int(repetitions)) for form in forms]
        print(json.dumps({"name": name, **min(outcomes, key=lambda outcome: outcome.get("seconds", math.inf))}),
              flush=True)
        del entries
        torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
