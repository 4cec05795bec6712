"""Google Benchmark's samples, grouped by case and contestant."""

import math
import statistics
from collections import defaultdict

from .table import duration

# Summation order moves a residual by far less than this, and one iteration more or fewer by far more.
RESIDUAL_TOLERANCE = 1e-4


class Trial:
    """The samples of one contestant on one case. `trial[counter]` is their median."""

    def __init__(self, samples):
        self.samples = samples
        self.error = next((sample["error_message"] for sample in samples if sample.get("error_occurred")), None)

    def __getitem__(self, counter):
        return statistics.median(sample[counter] for sample in self.samples)

    @property
    def seconds(self):
        return self["real_time"] * 1e-6

    @property
    def bandwidth(self):
        return self["bytes_moved"] / self.seconds

    def time_and_spread(self):
        deviation = statistics.median(abs(sample["real_time"] / self["real_time"] - 1) for sample in self.samples)
        return duration(self.seconds) + (f" ±{deviation:.0%}" if len(self.samples) > 1 else "")


def trials_of(results):
    """`trials_of(results)[case][contestant]`"""
    samples = defaultdict(lambda: defaultdict(list))
    for result in results:
        for sample in result["benchmarks"]:
            if sample["run_type"] == "iteration":
                case, contestant = sample["run_name"].split("/iterations:")[0].rsplit("/", 1)
                samples[case][contestant].append(sample)
    return {case: {name: Trial(runs) for name, runs in trials.items()} for case, trials in samples.items()}


def same_residual(first, second):
    return math.isclose(first, second, rel_tol=RESIDUAL_TOLERANCE)
