"""What a benchmark yields, and how repeats of it are summed up."""

import math
import statistics
from dataclasses import dataclass
from typing import Iterator


def median_interval(values: list[float]) -> tuple[float, float]:
    """Holds the true median 19 times in 20, whatever the distribution; with few values, all."""
    ordered = sorted(values)
    skipped = max(0, math.floor(len(ordered) / 2 - 0.98 * math.sqrt(len(ordered))) - 1)
    return ordered[skipped], ordered[-1 - skipped]


@dataclass(frozen=True)
class Figure:
    """Something measured. Its median must lie between least and most."""

    name: str
    unit: str
    least: float = -math.inf
    most: float = math.inf

    def line(self, values: list[float]) -> str:
        low, high = median_interval(values)
        spread = f"({low:.3f} to {high:.3f})"
        return (f"{self.name:58} {statistics.median(values):9.3f} {self.unit:6} {spread:22} "
                f"{self.verdict(values)}")

    def verdict(self, values: list[float]) -> str:
        if not math.isfinite(self.least) and not math.isfinite(self.most):
            return ""
        target = f">= {self.least:g}" if math.isfinite(self.least) else f"<= {self.most:g}"
        low, high = median_interval(values)
        is_clear = self.allows(low) == self.allows(high)
        return (f"{target:8} {'met' if self.is_met(values) else 'MISSED'}"
                f"{'' if is_clear else ', within the spread'}")

    def allows(self, value: float) -> bool:
        return self.least <= value <= self.most

    def is_met(self, values: list[float]) -> bool:
        return self.allows(statistics.median(values))


Measurements = Iterator[tuple[Figure, float]]
