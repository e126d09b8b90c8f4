"""Joins files of `feature<tab>microseconds` lines into one table, with a column for each file."""

import sys
from pathlib import Path


def best_times(path):
    best = {}
    for feature, time in (line.split("\t") for line in path.read_text().splitlines()):
        best[feature] = min(float(time), best.get(feature, float("inf")))
    return best


columns = {path.name: best_times(path) for path in map(Path, sys.argv[1:])}


def rounded(cell):
    return "" if cell is None else f"{float(f'{cell:.3g}'):,g}"


print("\n| µs | " + " | ".join(columns) + " |\n|---" + "|---:" * len(columns) + "|")
for row in dict.fromkeys(row for column in columns.values() for row in column):
    print(
        f"| {row} | " + " | ".join(rounded(column.get(row)) for column in columns.values()) + " |"
    )
