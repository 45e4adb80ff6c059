"""A bar chart as SVG, readable on light and dark pages."""

from collections.abc import Mapping, Set
from html import escape

_LABELS, _BARS, _ROW = 250, 380, 30


def bars(title: str, values: Mapping[str, float], ours: Set[str]) -> str:
    scale = _BARS / max(values.values())
    height = _ROW * (len(values) + 1) + _ROW // 2
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{height}" '
        'font-family="sans-serif" font-size="14" fill="#7d8590" role="img">',
        f'<title>{escape(title)}</title><text y="18" font-weight="bold">{escape(title)}</text>',
    ]
    for row, (name, value) in enumerate(values.items(), 1):
        y, width = _ROW * row + 6, round(value * scale)
        colour = "#2f9e8f" if name in ours else "#9aa3ad"
        lines += [
            f'<text x="{_LABELS - 10}" y="{y + 15}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{_LABELS}" y="{y}" width="{width}" height="20" rx="3" fill="{colour}"/>',
            f'<text x="{_LABELS + width + 8}" y="{y + 15}">{value:,.0f}</text>',
        ]
    return "\n".join([*lines, "</svg>", ""])
