"""Draws what `models.py --json` wrote: each side's speed on each model, as a multiple of stock eager PyTorch's."""

import argparse
import json
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

LABELS_AND_COLOURS = {
    "eager": ("Lockstep", "#9cc0e6"),
    "compiled": ("Lockstep, compiled", "#2a66a6"),
    "inductor": ("Inductor", "#a9a9a9"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("picture", type=Path, help="the file to draw")
    parser.add_argument("--title", default="", help="the text above the picture")
    arguments = parser.parse_args()
    results = json.loads(arguments.run.read_text())
    works = list({result["work"]: None for result in results})
    sides = [side for side in LABELS_AND_COLOURS if side in results[0]["seconds"]]

    figure = Figure(figsize=(8, 1.4 + 0.2 * len(sides) * len(results) / len(works)), layout="constrained")
    panels = figure.subplots(1, len(works), sharex=True, sharey=True, squeeze=False)[0]
    for work, panel in zip(works, panels, strict=True):
        rows = [result for result in results if result["work"] == work]
        for number, side in enumerate(sides):
            label, colour = LABELS_AND_COLOURS[side]
            timed = {place: row["seconds"] for place, row in enumerate(rows) if side in row["seconds"]}
            places = [-place - (number - (len(sides) - 1) / 2) / (len(sides) + 1) for place in timed]
            ratios = [seconds["stock"] / seconds[side] for seconds in timed.values()]
            bars = panel.barh(places, ratios, 1 / (len(sides) + 1), color=colour, label=label)
            panel.bar_label(bars, fmt="%.2f", size=8, padding=2)
        panel.set_yticks(range(0, -len(rows), -1), [row["model"] for row in rows])
        panel.axvline(1, color="black", linewidth=0.8, zorder=0)
        panel.set_xlabel(f"{work}, \N{MULTIPLICATION SIGN} stock eager PyTorch's speed")
        panel.spines[["top", "right"]].set_visible(False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(sides), frameon=False)
    figure.suptitle(arguments.title, size=11, x=0.01, ha="left")
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(arguments.picture)


if __name__ == "__main__":
    main()
