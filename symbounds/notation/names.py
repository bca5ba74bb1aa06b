"""The parts of a symbol's name: `sigma_hat_k` is a sigma with a hat and the subscript k."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from symbounds.notation.escape import GREEK, escape

LETTERS = frozenset(GREEK.values()) | {"hbar", "aleph"}
_SHORT = {"lam": "lambda", "lamda": "lambda", "Lamda": "Lambda", "eps": "varepsilon"}

# What a mark is called in a name, and the commands that make it. We print the first.
MARKS = {
    "hat": ("hat", "widehat"),
    "bar": ("bar", "overline"),
    "tilde": ("tilde", "widetilde"),
    "check": ("check",),
    "breve": ("breve",),
    "dot": ("dot",),
    "ddot": ("ddot",),
    "vec": ("vec",),
    "under": ("underline",),
    "bold": ("boldsymbol", "mathbf", "bm", "pmb", "textbf"),
    "cal": ("mathcal", "mathscr"),
    "bb": ("mathbb", "mathbbm", "mathds"),
    "frak": ("mathfrak",),
    "sf": ("mathsf",),
}
MARK_OF = {command: mark for mark, commands in MARKS.items() for command in commands}
_RAISED = {"star": "*", "dagger": r"\dagger"}
_ANY_MARK = "|".join([*MARKS, *_RAISED, "prime"])
_NAME = re.compile(
    rf"(?P<core>[A-Za-z]+)(?P<marks>(?:_(?:{_ANY_MARK})(?![A-Za-z0-9])|')*)"
    r"(?:(?P<digits>[0-9]+)|_(?P<sub>[^^']+))?(?P<primes>'*)(?:\^(?P<sup>\([A-Za-z0-9]+(?:[-+][0-9]+)?\)))?"
)
_JOINED_MARK = re.compile(r"(.+?)(hat|bar|tilde|star|prime)")


class Name(NamedTuple):
    core: str
    marks: tuple[str, ...] = ()
    sub: str = ""
    sup: str = ""

    def __str__(self) -> str:
        marks = "".join(f"_{mark}" for mark in self.marks if mark != "prime")
        scripts = f"_{self.sub}" * bool(self.sub) + f"^{self.sup}" * bool(self.sup)
        return self.core + marks + "'" * self.marks.count("prime") + scripts


def is_letter(word: str) -> bool:
    """Whether the word is typeset as one letter."""
    return len(word) == 1 or word in LETTERS or word in _SHORT


@lru_cache(maxsize=4096)
def parts(name: str) -> Name | None:
    """The parts of a name in any usual spelling (`x_hat`, `xhat`, `\\hat{x}`), or None if it is free text."""
    match = _NAME.fullmatch(_without_latex(name)) if len(name) < 200 else None
    if match is None:
        return None
    core, marks = (
        match["core"],
        re.findall(r"[a-z]+", (match["marks"] + match["primes"]).replace("'", "_prime")),
    )
    joined = _JOINED_MARK.fullmatch(core)
    if joined and is_letter(joined[1]) and core not in LETTERS:
        core, marks = joined[1], [joined[2], *marks]
    sub = match["digits"] or match["sub"] or ""
    if not re.fullmatch(r"[A-Za-z0-9_,+*/()|-]*", sub):
        return None
    return Name(core, tuple(marks), sub, match["sup"] or "")


def _without_latex(name: str) -> str:
    name = "".join(GREEK.get(c, c) for c in name)
    name = re.sub(r"\\(?:mathrm|text|mathit)\{([A-Za-z]+)\}", r"\1", name)
    name = re.sub(r"\\([A-Za-z]+)", lambda m: m[1] if m[1] in LETTERS | {"max", "min"} else m[0], name)
    name = re.sub(
        r"\\([a-z]+)(?:\{(\w+)\}| (\w+))", lambda m: f"{m[2] or m[3]}_{MARK_OF.get(m[1], '?')}", name
    )
    name = re.sub(r"([_^])\{([^{}]*)\}", r"\1\2", name)
    return re.sub(r"^([A-Za-z]+)(.*)\^(?:\*|\\star|\\ast)$", r"\1_star\2", name)


def key(name: str) -> object:
    """What all the spellings of one name share: `lam` and `lambda`, `K_a` and `K_{a}`."""
    found = parts(name)
    if found is None:
        return name
    core, sub = (_SHORT.get(w, w).replace("varepsilon", "epsilon") for w in (found.core, _bare(found.sub)))
    return core, tuple(sorted(found.marks)), sub, found.sup


def core_key(name: str) -> object:
    """What a name shares with the same letter under other marks and scripts."""
    found = parts(name)
    return key(found.core if found else name)


def is_word(name: str) -> bool:
    """Whether the name, without its marks and scripts, is more than a letter."""
    found = parts(name)
    return found is None or not is_letter(found.core)


def _bare(sub: str) -> str:
    return sub[1:-1] if re.fullmatch(r"\([^()]*\)", sub) else sub


def script(text: str) -> str:
    """A subscript or an exponent, in braces unless it is one character."""
    return text if len(text) == 1 and text != "*" else f"{{{text}}}"


def latex_name(name: str, index: str = "", words: Callable[[str], str] = escape) -> str:
    """The name in LaTeX, with `index` added to its subscript. What we do not recognise is set as text."""
    found = parts(name)
    if found is None:
        return rf"\text{{{words(name)}}}" + f"_{script(index)}" * bool(index)
    text = _word(found.core)
    for mark in found.marks:
        if mark in MARKS:
            text = rf"\{MARKS[mark][0]}{{{text}}}"
    own = re.sub(r"[A-Za-z]+", lambda m: _word(m[0]), _bare(found.sub).replace("_", ","))
    sub = ",".join(filter(None, [own, index]))
    sup = "".join(_RAISED.get(mark, "") for mark in found.marks)
    sup += re.sub(r"[A-Za-z]+", lambda m: _word(m[0]), found.sup)
    primes = found.marks.count("prime")
    if sup:
        return text + f"_{script(sub)}" * bool(sub) + "^" + script(r"\prime" * primes + sup)
    return text + "'" * primes + f"_{script(sub)}" * bool(sub)


def _word(word: str) -> str:
    word = _SHORT.get(word, word)
    if word in LETTERS:
        return "\\" + word
    return word if len(word) == 1 else rf"\mathrm{{{word}}}"
