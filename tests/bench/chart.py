#!/usr/bin/env python3
"""usage: chart.py < results.json > chart.svg

Draws the wall times of `run --json` on a logarithmic axis.
"""

from __future__ import annotations

import json
import math
import statistics
import sys
from xml.sax.saxutils import escape

LEFT, WIDTH, ROW, TOP = 130, 600, 30, 50
COLOURS = ["#d55e00", "#e69f00", "#56b4e9", "#009e73", "#cc79a7"]


def text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def draw(times: dict[tuple[str, str], float]) -> str:
    workloads = list(dict.fromkeys(workload for workload, _ in times))
    engines = dict(zip(dict.fromkeys(engine for _, engine in times), COLOURS))
    low, high = math.floor(math.log10(min(times.values()))), math.ceil(math.log10(max(times.values())))
    bottom = TOP + ROW * len(workloads)

    def x_of(seconds: float) -> float:
        return LEFT + WIDTH * (math.log10(seconds) - low) / (high - low)

    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for seconds in (10.0**power for power in range(low, high + 1)):
        parts.append(f'<path d="M{x_of(seconds):.0f} {TOP - 15}V{bottom - 10}" stroke="#ddd"/>')
        parts.append(text(x_of(seconds), bottom + 8, f"{seconds:g} s", "middle"))
    for index, (engine, colour) in enumerate(engines.items()):
        parts.append(f'<circle cx="{LEFT + 130 * index}" cy="16" r="6" fill="{colour}"/>')
        parts.append(text(LEFT + 130 * index + 12, 20, engine, "start"))
    parts += [text(LEFT - 15, TOP + ROW * row + 4, workload, "end") for row, workload in enumerate(workloads)]
    for (workload, engine), seconds in times.items():
        y = TOP + ROW * workloads.index(workload)
        parts.append(f'<circle cx="{x_of(seconds):.0f}" cy="{y}" r="6" fill="{engines[engine]}"/>')
    size = f'width="{LEFT + WIDTH + 40}" height="{bottom + 20}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, *parts, "</svg>"])


if __name__ == "__main__":
    rows = [row for row in json.load(sys.stdin) if row["samples"] and row["engine"] != "floor"]
    walls = {(row["workload"], row["engine"]): [sample["wall_s"] for sample in row["samples"]] for row in rows}
    print(draw({key: statistics.median(samples) for key, samples in walls.items()}))
