#!/usr/bin/env python3
"""Plots frame time against crowd size. Needs matplotlib.

usage: plot.py OUT.png COUNT.json...

Each input is the output of `frame --json`, named for its `--count`.
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

WAYS = {
    "bevy": "Bevy's player",
    "gpu_full": "GPU back end, detail levels off",
    "cpu": "CPU back end",
    "gpu": "GPU back end",
}

if len(sys.argv) < 3:
    sys.exit(__doc__)
runs = sorted((int(path.stem), json.loads(path.read_text())) for path in map(Path, sys.argv[2:]))
figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
for way, label in WAYS.items():
    points = [(count, run[way]["frame_ms"]) for count, run in runs if way in run]
    if points:
        axes.loglog(*zip(*points), marker="o", label=label)
axes.set(xlabel="Characters in view", ylabel="Frame time, ms", title=next(iter(runs[0][1].values()))["device"])
for axis in (axes.xaxis, axes.yaxis):
    axis.set_major_formatter("{x:,.0f}")
axes.grid(alpha=0.3)
axes.legend()
figure.savefig(sys.argv[1], dpi=110)
