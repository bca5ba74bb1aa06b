"""How each term of the calculus is written, in plain text and in LaTeX."""

from __future__ import annotations

from typing import NamedTuple

from symbounds.statements.calculus import AVERAGES, EXTREMES, given_in, joint, whole_range
from symbounds.statements.terms import TRUE, Binder, Term, call, number


class Spelling(NamedTuple):
    """Two templates, in which `#1` to `#9` stand for the parts, and `#(1)` for one that may need brackets."""

    plain: str
    latex: str
    parts: tuple[Term, ...]


_FIXED = {
    "slice": ("#1[#2:#3]", "{#1}_{#2:#3}"),
    "divergence": ("D(#1 || #2)", r"D\left(#1 \,\middle\|\, #2\right)"),
    "size": ("|#1|", r"\left|#1\right|"),
    "norm": ("norm(#1)", r"\left\lVert #1\right\rVert"),
    "dot": ("dot(#1, #2)", r"\left\langle #1, #2\right\rangle"),
    "gradient": ("grad(#1, #2)", r"\nabla #1\left(#2\right)"),
    "transpose": ("transpose(#1)", r"{#(1)}^{\top}"),
    "trace": ("tr(#1)", r"\operatorname{tr}\left(#1\right)"),
    "det": ("det(#1)", r"\det\left(#1\right)"),
    "logdet": ("logdet(#1)", r"\log\det\left(#1\right)"),
    "top": ("top_eigenvalue(#1)", r"\lambda_{\max}\left(#1\right)"),
    "dim": ("dim(#1)", r"\dim\left(#1\right)"),
    "definite": ("#1", "#1"),
    "identity": ("I", "I"),
    "is definite": ("#1 symmetric positive definite", r"#1 \text{ symmetric positive definite}"),
    "occurs": ("#1", "#1"),
    "member": ("#1 in #2", r"#1 \in #2"),
    "finite": ("#1 finite", r"#1 \text{ finite}"),
    "determined": ("#1 function of #2", r"#1 \text{ function of } #2"),
    "smooth": ("#1 is #(2)-smooth", r"#1 \text{ is } #(2)\text{-smooth}"),
    "convex": ("#1 is #(2)-strongly convex", r"#1 \text{ is } #(2)\text{-strongly convex}"),
    "densities": ("densities exist", r"\text{densities exist}"),
    **{f"is {word}": (f"#1 {word}", rf"#1 \text{{ {word}}}") for word in ("random", "vector", "matrix")},
}
_CONDITIONAL = {
    "expectation": ("E", r"\mathbb{E}"),
    "probability": ("P", r"\mathbb{P}"),
    "variance": ("Var", r"\operatorname{Var}"),
    "covariance": ("Cov", r"\operatorname{Cov}"),
    "entropy": ("H", "H"),
    "differential": ("h", "h"),
    "mutual": ("I", "I"),
}
_JOINTS = {"joint": (", ", ", "), "markov": (" -> ", r" \to "), "beside": ("*", r"\,")}


def spelling(term: Term) -> Spelling | None:
    op, args = term.op, term.args
    if isinstance(term, Binder):
        return _of_binder(term)
    if op == "convex" and args[1] == number(0):
        return Spelling("#1 convex", r"#1 \text{ convex}", args[:1])
    if op in _FIXED:
        return Spelling(*_FIXED[op], args)
    if op in _JOINTS:
        return _in_a_row(term)
    if op == "tuple":
        return Spelling("(#1)", r"\left(#1\right)", (joint(*args),))
    if op in ("independent", "alike"):
        return _of_groups(term)
    if op not in _CONDITIONAL:
        return None
    plain, latex = _CONDITIONAL[op]
    left, right = ("[", "]") if op == "expectation" else ("(", ")")
    own, given = (args[: AVERAGES[op]], joint(*given_in(term))) if op in AVERAGES else (args[:-1], args[-1])
    inside = ("#1; #2" if op == "mutual" else "#1, #2") if own[1:] else "#1"
    inside += f" | #{len(own) + 1}" * bool(given.args)
    middle = inside.replace("|", r"\,\middle|\,")
    parts = own + (given,) * bool(given.args)
    return Spelling(f"{plain}{left}{inside}{right}", rf"{latex}\left{left}{middle}\right{right}", parts)


def _in_a_row(term: Term) -> Spelling:
    """In halves, so that a long row is not nested deeply."""
    half, place = len(term.args) // 2, "#({})" if term.op == "beside" else "#{}"
    if len(term.args) > 9:
        parts, place = tuple(call(term.op, *x) for x in (term.args[:half], term.args[half:])), "#{}"
    else:
        parts = term.args
    plain, latex = (sign.join(place.format(k + 1) for k in range(len(parts))) for sign in _JOINTS[term.op])
    return Spelling(plain, latex, parts)


def _of_groups(term: Term) -> Spelling:
    given, *groups = term.args if term.op == "independent" else (joint(), *term.args)
    words, parts = [" independent" if term.op == "independent" else " identically distributed"], []
    if isinstance(family := groups[0], Binder):
        guards = [guard for guard in family.guards if guard.op != "integer"]
        groups, parts = [family.body], [joint(*guards)] * bool(guards)
    words += [" for "] * bool(parts) + [" given "] * bool(given.args)
    listed = joint(*(call("tuple", *group.args) if group.args[1:] else group for group in groups))
    parts = [listed, *parts, *[given] * bool(given.args)]
    tails = ["", *(f"#{k}" for k in range(2, len(parts) + 1))]
    plain = "#1" + "".join(word + tail for word, tail in zip(words, tails, strict=True))
    latex = "#1" + "".join(rf"\text{{{word}}}{tail}" for word, tail in zip(words, tails, strict=True))
    return Spelling(plain, latex, tuple(parts))


def _of_binder(binder: Binder) -> Spelling | None:
    op, body, names = binder.op, binder.body, joint(*binder.variables)
    if op == "integral":
        latex = r"\int_{#3}^{#4} #(1) \, \mathrm{d}#2"
        return Spelling("Integral(#1, (#2, #3, #4))", latex, (body, names, *binder.limits))
    if op == "series":
        return Spelling("Sum(#1, (#2, #3, #4))", r"\sum_{#2 = #3}^{#4} #(1)", (body, names, *binder.limits))
    if op == "limit":
        side = "".join("+" if guard.op == ">" else "-" for guard in binder.guards)
        plain, raised = (f', "{side}"', f"^{side}") if side else ("", "")
        latex = rf"\lim_{{#2 \to {{#3}}{raised}}} #(1)"
        return Spelling(f"limit(#1, #2, #3{plain})", latex, (body, names, *binder.limits))
    if op not in (*EXTREMES, "exists") and (op != "sum" or binder.limits):
        return None
    word, guards = op[:3] if op in EXTREMES else op, list(binder.guards)
    name = {"sum": "Sum", "max": "maximum", "min": "minimum"}.get(word, word)
    if ends := whole_range(binder):
        return Spelling(
            f"{name}(#1, #2 in #3..#4)", rf"\{word}_{{#3 \le #2 \le #4}} #(1)", (body, names, *ends)
        )
    where = joint(*guards) if guards else names
    if body == TRUE:
        return Spelling("some #1 has #2", r"\text{some } #1 \text{ has } #2", (names, where))
    return Spelling(f"{name}(#1, #2)", rf"\{word}_{{#2}} #(1)", (body, where))
