"""The model's forecast of weak scaling on many GPUs, from times measured on one and an assumed network."""

import math
from dataclasses import dataclass, replace

from .model import FORMULA, Network, Traffic, iteration_seconds
from .table import duration, print_table, rate, size
from .trials import trials_of

GPU_COUNTS = [8, 192]
GPUS_PER_NODE = 8

# Two packing copies, the border rows, and an epilogue after each all-reduce.
EXTRA_KERNELS = 5
# An iteration of the smallest case is the latency of its kernels, and little else.
SMALLEST_CASE, KERNELS_PER_ITERATION = "5-point 128^2 constant", 3
VECTORS_OUTSIDE_THE_PRODUCT = 8

ALL_REDUCE_BASE, NVLINK_HOP, NETWORK_HOP = 6.8e-6, 0.6e-6, 5e-6
NVLINK_LATENCY, NVLINK_BANDWIDTH = 5e-6, 100e9
INFINIBAND_LATENCY, INFINIBAND_BANDWIDTH = 15e-6, 46e9

ASSUMPTIONS = f"""\
- Nodes have {GPUS_PER_NODE} GPUs on NVLink, each with its own 400 Gb/s InfiniBand adapter. Each GPU adds a slab along
  the first axis. All run equally fast, the host keeps ahead of them, and nothing else uses the network.
- An all-reduce takes {ALL_REDUCE_BASE * 1e6:g} µs + 2 × ({GPUS_PER_NODE - 1} × {NVLINK_HOP * 1e6:g} µs \
+ ⌈log₂ nodes⌉ × {NETWORK_HOP * 1e6:g} µs). These are the
  estimates by which NCCL chooses its algorithm (tree, LL protocol; `src/graph/tuning.cc` at commit b6475625 of
  NVIDIA/nccl), with the logarithm rounded up.
- InfiniBand's bandwidth is the least that github.com/NVIDIA/nccl-tests/issues/290 expects of such an adapter, and is
  charged for both messages. The message latencies and NVLink's bandwidth for such short messages have no source.
- Overlapped, the halo hides behind the product's share of the time on one GPU, which is its share of the bytes."""


@dataclass(frozen=True)
class OneGpu:
    rows: int
    face: int  # the values that a neighbour needs
    seconds: float
    bytes_moved: float


DOCUMENTED_DEVICE = "NVIDIA H100 80GB HBM3, with three kernels an iteration and no mirrored diagonals"
DOCUMENTED = {
    "5-point 4096^2 constant": OneGpu(4096**2, 4096, 504.5e-6, 1369e6),
    "7-point 256^3 varying": OneGpu(256**3, 256**2, 788.1e-6, 2315e6),
    "27-point 128^3 varying": OneGpu(128**3, 128**2, 229.3e-6, 631e6),
    SMALLEST_CASE: OneGpu(128**2, 128, 11.2e-6, 1.34e6),
}


def measured_cases(result):
    """The same cases, from a run of `gpu` or `one-rank-gpu`."""
    cases = {}
    for case, trials in trials_of([result]).items():
        trial = trials.get("weft") or trials.get("Distributed")
        # Alone, the smallest case runs in one kernel, which several ranks cannot use.
        if case in DOCUMENTED and case != SMALLEST_CASE and trial and not trial.error:
            moved = trial["bytes_moved" if "weft" in trials else "peer_bytes_moved"]
            cases[case] = replace(DOCUMENTED[case], seconds=trial.seconds, bytes_moved=moved)
    return cases


def network_for(gpus, slowdown=1):
    nodes = math.ceil(gpus / GPUS_PER_NODE)
    all_reduce = ALL_REDUCE_BASE + 2 * ((GPUS_PER_NODE - 1) * NVLINK_HOP + math.ceil(math.log2(nodes)) * NETWORK_HOP)
    latency = NVLINK_LATENCY if nodes == 1 else INFINIBAND_LATENCY
    bandwidth = NVLINK_BANDWIDTH if nodes == 1 else INFINIBAND_BANDWIDTH
    return Network(all_reduce * slowdown, latency * slowdown, bandwidth / slowdown)


def forecast_cells(one, gpus, kernel_seconds):
    traffic = Traffic(collectives=2, messages=2, bytes_received=2 * one.face * 8)
    compute = one.seconds + EXTRA_KERNELS * kernel_seconds
    product = one.seconds * (1 - VECTORS_OUTSIDE_THE_PRODUCT * 8 * one.rows / one.bytes_moved)
    network = network_for(gpus)
    totals = [iteration_seconds(compute, traffic, network, product), iteration_seconds(compute, traffic, network),
              iteration_seconds(compute, traffic, network_for(gpus, slowdown=2))]
    return [str(gpus), duration(one.seconds), size(traffic.bytes_received),
            duration(network.collective_seconds(traffic)), duration(network.halo_seconds(traffic)),
            *(f"{duration(total)} ({one.seconds / total:.0%})" for total in totals)]


def print_forecast(result=None):
    """From the documented times, unless there is a result to take them from."""
    cases = measured_cases(result) if result else DOCUMENTED
    device = result["context"]["device"] if result else DOCUMENTED_DEVICE
    kernel_seconds = cases.get(SMALLEST_CASE, DOCUMENTED[SMALLEST_CASE]).seconds / KERNELS_PER_ITERATION

    print("### Forecast, not a measurement: weak scaling on many GPUs\n")
    print(f"{FORMULA}\n")
    print(f"Compute is the time measured on one {device}, plus {EXTRA_KERNELS} small kernels of")
    print(f"{duration(kernel_seconds)} each, as in the smallest case. An iteration has 2 all-reduces and receives 2 "
          f"messages.\nThe rest is assumed:\n\n{ASSUMPTIONS}\n")
    networks = {gpus: network_for(gpus) for gpus in GPU_COUNTS}
    print_table(["GPUs", "Assumed all-reduce", "Assumed latency", "Assumed bandwidth"],
                [[str(gpus), duration(network.all_reduce), duration(network.latency), rate(network.bandwidth)]
                 for gpus, network in networks.items()])
    print("Forecast time per iteration, and efficiency against one GPU.\n")
    print_table(["Grid of each GPU", "GPUs", "One GPU", "Received", "All-reduces", "Halo", "Forecast, overlapped",
                 "Not overlapped", "And a network half as fast"],
                [[case, *forecast_cells(one, gpus, kernel_seconds)] for case, one in cases.items()
                 for gpus in GPU_COUNTS])
