"""F1 against tagging speed, as an SVG with one panel for each corpus."""

import math
from collections.abc import Iterator
from html import escape

Points = dict[str, tuple[float, float]]
"""For each system, its tokens a second and its F1."""

PANEL, LEFT, TOP, PLOT = 220, 34, 58, 170
SLOWEST, FASTEST = 1.5e3, 5e6
# The shapes differ too, for those who cannot tell the colours apart.
MARKS = [
    ("#0072b2", "M-7 0a7 7 0 1 0 14 0a7 7 0 1 0-14 0"),
    ("#56b4e9", "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"),
    ("#d55e00", "M-5-5h10v10h-10z"),
    ("#cc79a7", "M0-7l7 7l-7 7l-7-7z"),
    ("#009e73", "M0-6l6 11h-12z"),
    ("#e69f00", "M0 6l6-11h-12z"),
]


def text(x: float, y: float, content: str, anchor: str = "middle", weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-weight="{weight}">{escape(content)}</text>'


def mark(x: float, y: float, number: int) -> str:
    return f'<path transform="translate({x:.1f} {y:.1f})" fill="{MARKS[number][0]}" d="{MARKS[number][1]}"/>'


def panel(left: int, title: str, points: Points, systems: list[str]) -> Iterator[str]:
    scores = [f1 for _, f1 in points.values()]
    step = 5 if max(scores) - min(scores) < 20 else 10
    low, high = step * math.floor((min(scores) - 1) / step), step * math.ceil((max(scores) + 1) / step)

    def x(speed: float) -> float:
        return left + PLOT * math.log(speed / SLOWEST) / math.log(FASTEST / SLOWEST)

    def y(f1: float) -> float:
        return TOP + PLOT * (high - f1) / (high - low)

    yield text(left + PLOT / 2, TOP - 10, title, weight="bold")
    for tick in range(low, high + 1, step):
        yield f'<path stroke="#ddd" d="M{left} {y(tick):.0f}h{PLOT}"/>' + text(left - 6, y(tick) + 4, str(tick), "end")
    for speed, name in [(1e4, "10k"), (1e5, "100k"), (1e6, "1M")]:
        yield f'<path stroke="#ddd" d="M{x(speed):.0f} {TOP}v{PLOT}"/>' + text(x(speed), TOP + PLOT + 16, name)
    for system, (speed, f1) in points.items():
        yield mark(x(speed), y(f1), systems.index(system))


def chart(panels: dict[str, Points], systems: list[str]) -> str:
    width, height, parts, left = PANEL * len(panels), TOP + PLOT + 44, [], LEFT + 7
    for number, system in enumerate(systems):
        parts.append(mark(left, 16, number) + text(left + 12, 20, system, "start"))
        left += 48 + 7 * len(system)
    for number, (title, points) in enumerate(panels.items()):
        parts += panel(LEFT + PANEL * number, title, points, systems)
    parts.append(text(width / 2, height - 8, "Test F1 against tokens tagged a second on one core (logarithmic)"))
    frame = f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#222"'
    paper = '<rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', paper, *parts, "</svg>\n"])
