#!/usr/bin/env python3
"""Plots frame time against crowd size. Needs matplotlib.

usage: plot.py OUT.png COUNT.json...

Each input is the output of `frame --json`, named for its `--count`.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

import matplotlib.pyplot as plt

# The ways of animating that are plotted, by their names in `frame --ways`, with their labels.
WAY_LABELS: dict[str, str] = {
    "bevy": "Bevy's player",
    "gpu": "GPU back end",
    "instanced": "GPU back end, instanced",
    "crowd": "Crowd",
    "empty": "No characters",
}


class Figures(TypedDict):
    """The part of one way's figures that the plot uses."""

    device: str
    frame_ms: float


@dataclass
class Run:
    """One run of `frame`. It need not have every way."""

    count: int
    figures_by_way: dict[str, Figures]


def read_run(path: Path) -> Run:
    return Run(count=int(path.stem), figures_by_way=json.loads(path.read_text()))


def plot(runs: list[Run], output: str) -> None:
    """Draws a line for each way through `runs`, which are in order of count."""
    figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    for way, label in WAY_LABELS.items():
        runs_with_way = [run for run in runs if way in run.figures_by_way]
        if not runs_with_way:
            continue
        counts = [run.count for run in runs_with_way]
        times = [run.figures_by_way[way]["frame_ms"] for run in runs_with_way]
        axes.loglog(counts, times, marker="o", label=label)

    # All runs are taken to be from one device, so any of them can name it.
    any_figures = next(iter(runs[0].figures_by_way.values()))
    axes.set(xlabel="Characters", ylabel="Frame time, ms", title=any_figures["device"])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.0f}")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(output, dpi=110)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    output, *inputs = sys.argv[1:]
    runs = [read_run(Path(name)) for name in inputs]
    runs.sort(key=lambda run: run.count)
    plot(runs, output)


if __name__ == "__main__":
    main()
