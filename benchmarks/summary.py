"""The results as Markdown tables, with each work's geometric mean against its target."""

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean, geometric_mean

from cases import CASES
from results import QUALITY_TOLERANCE, Operation, Result, Row, Scaling

WORKS = [case.work for case in CASES]


def markdown(header: str, rows: Sequence[Sequence[object]]) -> str:
    """A table that also lines up as plain text; nothing if it has no rows."""
    cells = [header.split("|"), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = (f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in cells)
    return "\n".join(lines) if rows else ""


def rows_in(results: Sequence[Result], are_shapes: bool) -> list[Row]:
    rows = [row for row in results if isinstance(row, Row) and row.is_shape == are_shapes]
    return sorted(rows, key=lambda row: (WORKS.index(row.work), row.threads))


def groups(rows: Sequence[Row]) -> list[list[Row]]:
    return [list(group) for _, group in groupby(rows, key=lambda row: (row.work, row.threads))]


def details(rows: Sequence[Row]) -> str:
    return markdown(
        "work|data|threads|rows|rounds|ours, s|peer|peer, s|ratio"
        "|measure|ours|peer's|MB, ours / peer",
        [
            [
                *(row.work, row.data, row.threads, row.rows, row.trees or ""),
                *(f"{row.seconds:.3g}", row.peer, f"{row.peers[row.peer]:.3g}", f"{row.ratio:.2f}"),
                *(row.measure, f"{row.quality:.4g}", f"{row.peer_quality:.4g}"),
                "" if row.megabytes is None else f"{row.megabytes:.1f} / {row.peer_megabytes:.1f}",
            ]
            for row in rows
        ],
    )


def verdict(rows: Sequence[Row]) -> list[object]:
    """One work at one thread count. A work with no target for speed must win on mean quality."""
    first, mean = rows[0], geometric_mean(row.ratio for row in rows)
    advantage = fmean(row.advantage for row in rows)
    faults = {
        "slower": [row.data for row in rows if first.reach and row.ratio < 1],
        "worse quality": [row.data for row in rows if row.advantage < -QUALITY_TOLERANCE],
        "more memory": [row.data for row in rows if first.reach and row.uses_more_memory],
    }
    misses = [f"{fault} on {', '.join(names)}" for fault, names in faults.items() if names]
    if first.reach and mean < first.reach:
        misses.insert(0, "**mean under target**")
    if not first.reach and advantage <= 0:
        misses.insert(0, "no better on average")
    least = min(row.ratio for row in rows)
    return [
        *(first.work, first.threads, f"{mean:.2f}", f"{least:.2f}", first.reach or ""),
        *(f"{advantage:+.1%}", "; ".join(misses) or "met"),
    ]


def means(rows: Sequence[Row]) -> str:
    header = "work|threads|mean ratio|least|target|quality|verdict"
    return markdown(header, [verdict(group) for group in groups(rows)])


def by_shape(rows: Sequence[Row]) -> str:
    names = list(dict.fromkeys(row.data for row in rows))

    def cells(group: list[Row]) -> list[str]:
        ratios = {r.data: f"{r.ratio:.1f}" if r.ratio >= 1 else f"**{r.ratio:.2f}**" for r in group}
        return [group[0].work, *(ratios.get(name, "") for name in names)]

    return markdown("|".join(["work", *names]), [cells(group) for group in groups(rows)])


def operations(results: Sequence[Result]) -> str:
    def cells(it: Operation) -> list[str]:
        if it.peer is None or it.peer_seconds is None:
            return [it.work, f"{it.seconds:.3g}", "", "", "", ""]
        ratio = it.peer_seconds / it.seconds
        mark = "**" if ratio < (it.reach or 1) else ""
        return [
            *(it.work, f"{it.seconds:.3g}", it.peer, f"{it.peer_seconds:.3g}"),
            *(f"{mark}{ratio:.2f}{mark}", f"{it.reach:.2g}" if it.reach else ""),
        ]

    found = [cells(result) for result in results if isinstance(result, Operation)]
    return markdown("work|ours, s|beside|its time, s|ratio|target", found)


def scalings(results: Sequence[Result]) -> str:
    found = [result for result in results if isinstance(result, Scaling)]
    return markdown(
        "work|table|one thread, s|MB|two threads against one|serial share",
        [
            [
                *(it.work, f"{it.rows:,} × {it.columns}", f"{it.seconds:.3g}"),
                *(f"{it.megabytes:.0f}", f"{it.seconds / it.two_thread_seconds:.2f}"),
                f"{it.serial_share:.0%}",
            ]
            for it in sorted(found, key=lambda it: (WORKS.index(it.work), -it.columns, it.rows))
        ],
    )


def tables(results: Sequence[Result]) -> dict[str, str]:
    """Every table, under its name in the page's template."""
    usual, shapes = rows_in(results, False), rows_in(results, True)
    return {
        "details": details(usual + shapes),
        "means": means(usual),
        "shapes": by_shape(shapes),
        "scalings": scalings(results),
        "operations": operations(results),
    }
