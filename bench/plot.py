"""Draws a run of `lockstep-bench --json` with one peer: each problem's speed on both sides, for each direction."""

import argparse
import json
import math
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

TITLES = {"forward": "Forward", "data": "Backward-data", "weights": "Backward-weights", "gemm": "GEMM"}


def draw(records: list[dict[str, Any]], title: str) -> Figure:
    peer = records[0]["peers"][0]["version"].split(",")[0]
    ratios = {record["direction"]: record["ratio"] for record in records if "rival" in record}
    directions = [direction for direction in TITLES if direction in ratios]
    fastest = max(record["lockstep"].get("gflops", 0) for record in records if record["record"] == "problem")
    unit, gflops = ("TFLOP/s", 1000) if fastest > 10000 else ("GFLOP/s", 1)
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    panels = figure.subplots(1, len(directions), sharey=True, squeeze=False)[0]
    for panel, direction in zip(panels, directions, strict=True):
        rows = [record for record in records if record["record"] == "problem" and record["direction"] == direction]
        places = range(1, len(rows) + 1)
        ours = [row["lockstep"].get("gflops", 0) / gflops for row in rows]
        theirs = [row["peers"][0].get("gflops", math.nan) / gflops for row in rows]
        panel.bar(places, ours, color="#3b78b8", label="Lockstep")
        panel.plot(places, theirs, "o", color="black", ms=3, label=peer)
        panel.set_title(f"{TITLES[direction]}: {ratios[direction]:.2f} \N{MULTIPLICATION SIGN} in all", size=10)
        panel.set_xlabel("Distinct problems, in order")
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel(unit)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="upper right", ncols=2, frameon=False, fontsize=8)
    figure.suptitle(title or f"Lockstep beside {peer}", size=11, x=0.01, ha="left")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="what lockstep-bench --json printed, with one peer")
    parser.add_argument("picture", type=Path, help="the file to draw")
    parser.add_argument("--title", default="", help="the text above the picture")
    arguments = parser.parse_args()
    records = [json.loads(line) for line in arguments.run.read_text().splitlines()]
    if not records or len(records[0].get("peers", [])) != 1:
        parser.error(f"{arguments.run} is not a run with one peer")
    with rc_context({"svg.fonttype": "none"}):
        draw(records, arguments.title).savefig(arguments.picture)


if __name__ == "__main__":
    main()
