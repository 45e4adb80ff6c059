"""Runs every comparison, prints the tables of docs/performance.md and redraws its chart."""

import sys
from pathlib import Path

from benchmarks.speed import chart, scenarios
from benchmarks.speed.load import Timings
from benchmarks.speed.servers import Stage

CHART = Path("docs/images/throughput.svg")


def main(peers: Path) -> None:
    with Stage(peers) as stage:
        server, floors = stage.facetry(snippets=100), stage.floors()
        timings = scenarios.compose(stage, server, floors)
        timings |= scenarios.scaling(stage, server)
        timings |= scenarios.stored_turn(server, floors)
        long_timings, size = scenarios.long_request(stage, server)
        deep_timings, growth = scenarios.deep_turn(server)
        timings |= long_timings | deep_timings
        shares = scenarios.prefix_reuse(stage, server)
        megabytes = scenarios.memory(stage, server)
    _print_ratios(timings)
    print("\n| work | a second | p50, ms | p99, ms |\n| --- | --: | --: | --: |")
    for name, t in timings.items():
        print(f"| {name} | {t.rate:,.0f} | {t.milliseconds(50):.2f} | {t.milliseconds(99):.2f} |")
    print(f"\nThe 200-turn request: {size / 1000:.0f} KB")
    print(f"Bytes stored for a turn, at 2,000 against 100: {growth:.2f}")
    print("Prefix reuse:", ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))
    print("Worker memory, MB:", ", ".join(f"{size:.0f}" for size in megabytes))
    _draw(timings)


def _print_ratios(timings: dict[str, Timings]) -> None:
    print("| work | against | its rate, times | target |\n| --- | --- | --: | --: |")
    for work, against, target in (
        ("compose", "MLflow", 5),
        ("compose", "floor", 0.6),
        ("turn at depth 20", "write floor", 0.5),
        ("turn at depth 20, uncached", "write floor", 0.5),
        ("200-turn request", "LiteLLM", 2),
        ("compose, 10,000 snippets", "compose", 1 / 1.2),
        ("turn 2,000", "turn 100", 1 / 1.2),
    ):
        ratio = timings[work].rate / timings[against].rate
        verdict = "" if ratio >= target else ", missed"
        print(f"| {work} | {against} | {ratio:.2f} | {target:.2f}{verdict} |")


def _draw(timings: dict[str, Timings]) -> None:
    labels = {
        "floor": "A bare view with one query",
        "compose": "Facetry: compose a whole request",
        "write floor": "A bare view with two inserts",
        "turn at depth 20": "Facetry: store and compose a turn",
        "MLflow": "MLflow: fetch one prompt",
    }
    rates = {label: timings[name].rate for name, label in labels.items()}
    ours = {label for label in rates if label.startswith("Facetry")}
    CHART.write_text(chart.bars("Requests a second: one worker, one connection", rates, ours))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
