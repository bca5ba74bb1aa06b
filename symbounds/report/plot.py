"""Results against a parameter, as a matplotlib figure."""

from __future__ import annotations

import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sympy import Basic, S, Symbol, floor, latex

from symbounds.algebra.conditions import is_whole
from symbounds.algebra.values import exact, variables
from symbounds.errors import DomainError, InputError, LimitError
from symbounds.notation.read.scope import Scope
from symbounds.probability.family import is_sequence
from symbounds.report.files import write_whole
from symbounds.results import Derivation

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_POINTS, MOST_PANELS = 10_000, 24
_MOST_MARKERS, _COLUMNS = 30, 3
# Curves differ by shape as well as by colour, for print and for colour-blind readers.
_MARKERS, _LINES = "osDPX*", ("-", "--", ":", "-.")


def plot(
    results: Any,
    against: Any,
    values: Any,
    at: Mapping[Any, Any] | Sequence[Mapping[Any, Any]] | None = None,
    *,
    save: str | Path | None = None,
    ax: Any = None,
    **axes: Any,
) -> Figure:
    """Draw results as curves against one of their symbols.

    - `results`: a result or an expression, a list of them, or a dict from labels to them.
    - `against`: the symbol on the horizontal axis, or its name.
    - `values`: its values, as a list, a range or an array. Those of an integer symbol are rounded.
    - `at`: a dict of values for the other symbols. A list of dicts gives one panel for each.
    - `save`: a file to write, ending in .png, .pdf, .svg, .eps or .jpg.
    - `ax`: matplotlib Axes to draw on, one for each panel. By default a new figure is made.
    - `axes`: other keywords, such as `ylabel` or `yscale="log"`, go to matplotlib's `Axes.set`.

    Returns the matplotlib `Figure`. An infinite value is marked at the panel's edge, and one known only by
    sampling has bars of its stated error. A point outside a result's conditions raises a `SymboundsError`.
    """
    settings = [at or {}] if at is None or isinstance(at, Mapping) else list(at)
    if not settings or not all(isinstance(setting, Mapping) for setting in settings):
        raise InputError(
            "`at` is a dict of values, such as {K: 10}, or a list of them with one for each panel."
        )
    curves, points = _curves(results, against), _points(values)
    if any(_is_count(curve, against) for curve in curves.values()):
        points = sorted({floor(x + S.Half) for x in points})
    if len(settings) > MOST_PANELS:
        raise LimitError(f"A figure has up to {MOST_PANELS} panels.")
    figure, panels = _panels(ax, len(settings))
    for panel, setting in zip(panels, settings, strict=True):
        rows = {
            label: [_measure(label, r, against, x, setting) for x in points] for label, r in curves.items()
        }
        _draw(panel, [float(x) for x in points], rows)
        try:
            panel.set(**{"xlabel": _name(against), "title": _title(setting, settings), **axes})
        except (AttributeError, ValueError, TypeError) as error:
            raise InputError(f"matplotlib cannot use those options: {error}") from error
        _check_logarithmic(panel, rows)
    if save is not None:
        write_whole({Path(save): image(figure, Path(save).suffix[1:].lower())})
    return figure


def image(figure: Figure, kind: str) -> bytes:
    """The figure as the contents of a file of that kind, such as "png" or "pdf"."""
    if kind not in ("png", "pdf", "svg", "eps", "jpg", "jpeg"):
        raise InputError("A figure is saved as .png, .pdf, .svg, .eps or .jpg: end the file's name with one.")
    buffer = io.BytesIO()
    try:
        figure.savefig(buffer, format=kind, dpi=150)
    except ValueError as error:
        raise InputError(f"matplotlib cannot draw the figure: {error}") from error
    return buffer.getvalue()


def _curves(results: Any, against: Any) -> dict[str, Derivation]:
    if not isinstance(results, Mapping):
        listed = list(results) if isinstance(results, list | tuple) else [results]
        labels = [str(getattr(x, "label", None) or getattr(x, "value", x)) for x in listed]
        labels = [x if labels.count(x) == 1 else f"{x} ({j})" for j, x in enumerate(labels, 1)]
        results = dict(zip(labels, listed, strict=True))
    scope = Scope(against, list(results.values()))
    curves = {
        str(label): x if isinstance(x, Derivation) else Derivation(scope.expression(x))
        for label, x in results.items()
    }
    names = {x.name for curve in curves.values() for x in variables(*curve.expressions())}
    if str(getattr(against, "base", against)) not in names:
        raise InputError(
            f"No result mentions {against}. They mention {', '.join(sorted(names)) or 'no symbol'}."
        )
    return curves


def _is_count(result: Derivation, against: Any) -> bool:
    """A size has values only at whole numbers, which `numpy.logspace` does not give."""
    named = (x for x in variables(*result.expressions()) if x.name == str(getattr(against, "base", against)))
    return any(x.is_integer or is_whole(x) in result.conditions for x in named)


def _points(values: Any) -> list[Basic]:
    if not is_sequence(values) or not hasattr(values, "__len__") or not len(values):
        raise InputError("`values` is a list, a range or an array of numbers, such as range(1, 11).")
    if len(values) > MOST_POINTS:
        raise LimitError(f"A curve has up to {MOST_POINTS:,} points.")
    points = [exact(x) for x in values]
    if not all(x.is_number and x.is_real for x in points):
        raise InputError("`values` must all be finite numbers.")
    return sorted(points, key=float)


def _measure(
    label: str, result: Derivation, against: Any, x: Basic, at: Mapping[Any, Any]
) -> tuple[float, float]:
    others = {key: value for key, value in at.items() if str(key) != str(against)}
    try:
        there = result.subs({**others, against: x})
        if missing := sorted(map(str, variables(there.value))):
            raise InputError(f"{label} needs a value for {', '.join(missing)} in `at`.")
        value, error = there.estimate()
    except DomainError as outside:
        raise DomainError(f"{label}, at {against} = {x}: {outside}") from outside
    return float(value), float(error)


def _panels(ax: Any, count: int) -> tuple[Figure, list[Axes]]:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    if ax is not None:
        given = list(getattr(ax, "flat", ax)) if is_sequence(ax) else [ax]
        if len(given) != count or not all(isinstance(panel, Axes) for panel in given):
            raise InputError(f"`ax` must be {count} matplotlib Axes, one for each panel.")
        return given[0].figure.figure, given  # The figure of a subfigure is the whole one.
    columns = min(count, _COLUMNS)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(1 + 4.2 * columns, 3.8 * rows), layout="constrained")
    # A notebook shows a figure only once pyplot has been imported, unless it can show itself.
    figure._repr_png_ = lambda: image(figure, "png")  # type: ignore[attr-defined]
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _draw(panel: Axes, xs: list[float], rows: Mapping[str, list[tuple[float, float]]]) -> None:
    from matplotlib.ticker import MaxNLocator

    edges_used: set[float] = set()
    for place, (label, row) in enumerate(rows.items()):
        ys = [value if math.isfinite(value) else math.nan for value, _ in row]
        marker = _MARKERS[place % len(_MARKERS)] if len(xs) <= _MOST_MARKERS else ""
        style = _LINES[place % len(_LINES)]
        shown = f" {label}" if label.startswith("_") else label  # The legend leaves such a label out.
        (line,) = panel.plot(
            xs, ys, label=shown, marker=marker, linestyle=style, markersize=4.5, fillstyle="none"
        )
        if any(error for _, error in row):
            panel.errorbar(xs, ys, [error for _, error in row], fmt="none", color=line.get_color(), capsize=2)
        for infinity, edge, arrow in ((math.inf, 1, "^"), (-math.inf, 0, "v")):
            places = [x for x, (value, _) in zip(xs, row, strict=True) if value == infinity]
            if not places:
                continue
            # Each curve's marks are smaller than the last's, so that marks at one place all show.
            look = {"marker": arrow, "linestyle": "", "markersize": max(11 - 4 * place, 4), "clip_on": False}
            on_edge = panel.get_xaxis_transform()
            panel.plot(places, [edge] * len(places), color=line.get_color(), transform=on_edge, **look)  # type: ignore[arg-type]
            edges_used.add(infinity)
    if edges_used:  # So that the marks stand clear of the finite values, and are not read off the axis.
        panel.margins(y=0.15)
    for infinity in sorted(edges_used, reverse=True):
        arrow, label = ("^", "infinite") if infinity > 0 else ("v", "minus infinity")
        panel.plot([], [], arrow, color="gray", label=label)
    if all(x % 1 == 0 for x in xs):
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    panel.grid(alpha=0.25)
    panel.legend(fontsize="small")


def _check_logarithmic(panel: Axes, rows: Mapping[str, list[tuple[float, float]]]) -> None:
    for label, row in rows.items():
        if panel.get_yscale() == "log" and any(value <= 0 for value, _ in row):
            raise InputError(
                f'{label} is not always positive, so a log scale would hide it. Try yscale="symlog".'
            )


def _name(symbol: Any) -> str:
    return f"${latex(Symbol(str(symbol)))}$" if str(symbol).replace("_", "").isalnum() else str(symbol)


def _title(setting: Mapping[Any, Any], settings: Sequence[Mapping[Any, Any]]) -> str:
    """The values that set this panel apart; for a lone panel, all of them."""
    shown = [
        f"{_name(key)} = {value}"
        for key, value in setting.items()
        if len(settings) == 1 or any(str(other.get(key)) != str(value) for other in settings)
    ]
    rows = (", ".join(shown[at : at + 4]) for at in range(0, len(shown), 4))
    return ",\n".join(rows) if sum(map(len, shown)) < 90 else ""
