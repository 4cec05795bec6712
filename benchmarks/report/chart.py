"""The README's chart of CG's speed-ups, as SVG, from the tables in the manual."""

import math
import re
from xml.sax.saxutils import escape

from .page import TABLE, cells_of

PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT, TOP = 440, 175, 215, 17, 52
TICKS = [0.5, 1, 2, 4, 8, 16]
WINS, LOSES, INK = "#2f6fb3", "#c8502d", "#222"


def speed_ups(block):
    header, _, *lines = cells_of(TABLE.search(block)[0])
    cells = [(line[0], line[header.index("Speed-up")]) for line in lines if "mean" not in line[0]]
    return [(case, float(cell[:-1]) if cell.endswith("×") else None) for case, cell in cells]


def text(x, y, words, style=""):
    return f'<text x="{x:.0f}" y="{y}"{style}>{escape(words)}</text>'


def panel(left, title, block):
    def place(speed_up):
        share = math.log(speed_up / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
        return left + LABEL_WIDTH + BAR_WIDTH * min(max(share, 0), 1)

    rows = speed_ups(block)
    bottom = TOP + ROW_HEIGHT * len(rows)
    yield text(left + 10, 20, title, ' font-weight="bold"')
    yield text(left + 10, 37, re.search(r"` on (.+)\.", block)[1])
    for tick in TICKS:
        yield f'<path d="M{place(tick):.0f} {TOP - 4}V{bottom}" stroke="{INK if tick == 1 else "#ddd"}"/>'
        yield text(place(tick), bottom + 14, f"{tick:g}×", ' text-anchor="middle"')
    for k, (case, speed_up) in enumerate(rows):
        y = TOP + ROW_HEIGHT * k
        yield text(left + LABEL_WIDTH - 6, y + 11, case, ' text-anchor="end"')
        start, end = sorted([place(1), place(speed_up or 1)])
        yield (f'<rect x="{start:.0f}" y="{y}" width="{end - start:.0f}" height="{ROW_HEIGHT - 4}" '
               f'fill="{WINS if (speed_up or 0) >= 1 else LOSES}"/>')
        yield text(end + 4, y + 11, f"{speed_up:.2f}×" if speed_up else "no figure")


def chart(blocks):
    """`blocks[title]` is the text of a block whose first table has a speed-up for each case."""
    width = PANEL_WIDTH * len(blocks)
    height = TOP + ROW_HEIGHT * max(len(speed_ups(block)) for block in blocks.values()) + 24
    parts = [part for k, item in enumerate(blocks.items()) for part in panel(PANEL_WIDTH * k, *item)]
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
                      f'font-family="sans-serif" font-size="12" fill="{INK}">',
                      f'<rect width="{width}" height="{height}" fill="#fff"/>', *parts, "</svg>\n"])
