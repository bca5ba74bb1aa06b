import math
import sys

import numpy as np
import pytest
import sympy as sp
from matplotlib.figure import Figure

import symbounds as sb
from symbounds.algebra.special import Special
from symbounds.errors import DomainError, InputError
from symbounds.results.derivation import Case
from symbounds.results.estimate import Estimate

n, d, i = sp.symbols("n d i", integer=True, positive=True)
p = sp.Symbol("p", real=True)
INFORMATION = sb.Derivation(d / 2 * sp.log(n / (n - 1)), (n >= 2,), cases=(Case(sp.oo, (sp.Eq(n, 1),)),))


def lines(panel):
    return {line.get_label(): line for line in panel.lines}


def test_each_panel_has_its_own_values():
    figure = sb.plot(
        {"I": INFORMATION, "rate": "d/(2*n)"}, n, range(2, 6), at=[{d: 1}, {d: 10}], ylabel="nats"
    )
    for panel, dim in zip(figure.axes, (1, 10), strict=True):
        expected = [dim / 2 * math.log(m / (m - 1)) for m in range(2, 6)]
        assert lines(panel)["I"].get_ydata() == pytest.approx(expected)
        assert lines(panel)["rate"].get_ydata()[0] == dim / 4
        assert (panel.get_title(), panel.get_ylabel()) == (f"$d$ = {dim}", "nats")


def test_an_infinite_value_is_marked():
    (panel,) = sb.plot({"I": INFORMATION}, n, [1, 2, 3], at={d: 1}).axes
    marks = [line for line in panel.lines if line.get_marker() == "^" and len(line.get_xdata())]
    assert [list(mark.get_xdata()) for mark in marks] == [[1]]
    assert "infinite" in [text.get_text() for text in panel.get_legend().get_texts()]


def test_a_sampled_value_has_error_bars():
    class Sampled(Special):
        is_sampled = True

        def _estimate(self, seed):
            return Estimate(float(self.args[0]), 0.25)

    (panel,) = sb.plot({"x": sb.Derivation(Sampled(n))}, n, [1, 2]).axes
    (bars,) = panel.collections
    assert [list(segment[:, 1]) for segment in bars.get_segments()] == [[0.75, 1.25], [1.75, 2.25]]


def test_bounds_around_gen_on_a_given_axes():
    problem = sb.Centralized(sb.Discrete("S", over={i: 2}, law={0: 1 - p, 1: p}), lambda data: data.mean())
    ax = Figure().add_subplot()
    assert sb.plot([*problem.bounds(), problem.gen()], "p", np.linspace(0, 1, 5), ax=ax) is ax.figure
    lower, gen, upper = (np.array(lines(ax)[name].get_ydata()) for name in ("lower", "gen", "upper"))
    assert list(gen) == [0, 3 / 16, 1 / 4, 3 / 16, 0]
    assert all(lower <= gen) and all(gen <= upper)


def test_a_file_is_written_whole_or_not_at_all(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    path = tmp_path / "figure.png"
    sb.plot(1 / n, n, [1, 2], save=path)
    saved = path.read_bytes()
    assert saved.startswith(b"\x89PNG")
    with pytest.raises(InputError, match="cannot draw"):
        sb.plot({r"$\nonsense$": 1 / n}, n, [1, 2], save=path)
    assert path.read_bytes() == saved and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("against", "values", "options", "kind", "cause"),
    [
        ("m", [2], {}, InputError, "No result mentions m"),
        (n, [2], {}, InputError, "value for d"),
        (n, [], {}, InputError, "list"),
        (n, [0], {"at": {d: 1}}, DomainError, "at n = 0"),
        (n, [2], {"at": {d: 1}, "colour": "red"}, InputError, "colour"),
        (n, [2], {"at": {d: 1}, "save": "figure.doc"}, InputError, "png"),
    ],
)
def test_bad_input_is_named(against, values, options, kind, cause):
    with pytest.raises(kind, match=cause):
        sb.plot({"I": INFORMATION}, against, values, **options)


def test_sizes_are_rounded():
    size = sp.Symbol("size", integer=True, positive=True)
    (line,) = sb.plot(1 / size, size, [1, 1.2, 3.16, 10]).axes[0].lines
    assert list(line.get_xdata()) == [1, 3, 10]
    assert line.get_ydata()[1] == pytest.approx(1 / 3)


def test_the_axes_of_a_subfigure_are_saved_with_the_whole_figure(tmp_path):
    figure = Figure()
    ax = figure.subfigures(2)[1].subfigures(1, 2)[0].add_subplot()
    assert sb.plot(INFORMATION.subs({d: 1}), "n", [2, 3], ax=ax, save=tmp_path / "x.png") is figure
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")
