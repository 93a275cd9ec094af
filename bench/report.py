"""Rows as Markdown tables, and as a chart of cost against rule count."""

import math
from collections.abc import Iterator
from typing import Any

from timing import Row, Times

Results = list[tuple[Row, Any]]

LOOP = "plain loop"
COLOURS = ["#0b6bcb", "#c2410c", "#7c3aed", "#0f766e", "#6b7280"]


def duration(microseconds: float) -> str:
    value, unit = (microseconds, "µs") if abs(microseconds) < 1000 else (microseconds / 1000, "ms")
    return f"{float(f'{value:.3g}'):,g} {unit}"


def _ratio(ratio: float) -> str:
    return f"{float(f'{ratio:.2g}' if ratio < 10 else f'{ratio:.3g}'):,g}x"


def _line(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def beside_each(results: Results) -> Iterator[str]:
    yield "| Work | hookline | Beside | Ratio | Target |\n|---|--:|---|--:|--:|"
    for row, times in results:
        for peer in (peer for peer in row.targets if peer in times):
            ratio, target = times[peer] / times["hookline"], row.targets[peer]
            goal = f"{target}x" + ("" if ratio >= target else ", missed")
            yield _line(row.name, duration(times["hookline"]), f"{peer}, {duration(times[peer])}", _ratio(ratio), goal)


def beside_fastest(results: Results) -> Iterator[str]:
    yield "| Work | hookline | Fastest peer | Ratio | Plain loop |\n|---|--:|---|--:|--:|"
    for row, times in results:
        best, peer = min((time, name) for name, time in times.items() if name not in ("hookline", LOOP))
        ours, loop = times["hookline"], duration(times[LOOP]) if LOOP in times else ""
        yield _line(row.name, duration(ours), f"{peer}, {duration(best)}", _ratio(best / ours), loop)


def adapters(results: Results) -> Iterator[str]:
    yield "| Adapter | A call and its model turn | hookline adds | Share (target: 10%) |\n|---|--:|--:|--:|"
    for row, it in results:
        share = it["added_us"] / it["bare_us"]
        shown = f"{share:.0%}" + (", missed" if round(share, 2) > 0.1 else "")
        yield _line(row.name, duration(it["bare_us"]), duration(it["added_us"]), shown)


def growth(results: Results) -> Iterator[str]:
    yield "| Work, at its usual size | Usual | Ten times | Growth | Beside, at both sizes |\n|---|--:|--:|--:|---|"
    for row, sizes in results:
        usual, large = (times["hookline"] for times in sizes)
        peers = [
            f"{it}, " + " and ".join(duration(times[it]) for times in sizes) for it in sizes[0] if it != "hookline"
        ]
        yield _line(row.name, duration(usual), duration(large), _ratio(large / usual), "".join(peers))


def server(results: Results) -> Iterator[str]:
    [(row, runs)] = results
    yield f"| {row.name} | Connections | Requests a second | Median | 99th percentile |\n|---|--:|--:|--:|--:|"
    for it in runs:
        latencies = (duration(it[key] * 1000) for key in ("p50_ms", "p99_ms"))
        yield _line(it["verdict"], it["connections"], f"{it['requests_per_second']:,}", *latencies)


def chart(series: list[Times]) -> str:
    """Both axes are logarithmic: 10 to 10,000 rules, and 0.1 µs to 1 s."""

    def x(step: int) -> int:
        return 80 + step * 140

    def y(microseconds: float) -> float:
        return round(280 - math.log10(microseconds) * 40, 1)

    parts = ['<rect width="680" height="370" fill="#fff"/>']
    parts.append('<text x="80" y="22" font-weight="bold">One check from Python, by number of rules</text>')
    for power in range(-1, 7):
        parts.append(f'<path d="M80 {y(10**power)}H500" stroke="#e5e7eb"/>')
        parts.append(f'<text x="72" y="{y(10**power) + 4}" text-anchor="end">{duration(10**power)}</text>')
    parts += [f'<text x="{x(step)}" y="345" text-anchor="middle">{10 ** (step + 1):,}</text>' for step in range(4)]
    label = math.inf
    for colour, name in sorted(zip(COLOURS, series[0], strict=True), key=lambda pair: series[-1][pair[1]]):
        points = " ".join(f"{x(step)},{y(times[name])}" for step, times in enumerate(series))
        label = min(y(series[-1][name]) + 4, label - 15)
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2.5"/>')
        parts.append(f'<text x="510" y="{label:.0f}" fill="{colour}">{name}</text>')
    frame = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 680 370" font-family="sans-serif" font-size="13">'
    return "\n".join([frame, *parts, "</svg>\n"])
