"""The top level of a display as a flat list: operands, signs, separators and words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Literal, NamedTuple

from symbounds.errors import InputError
from symbounds.manuscript.source import Display
from symbounds.notation.names import MARK_OF
from symbounds.notation.tex import Stream, Token, Unclosed, characters, commands, spelled

DEEPEST = 60

Kind = Literal["math", "operator", "sign", "open", "close", "comma", "gap", "tab", "row", "words", "space"]


COMPARISONS = {"=": "=", "==": "=", "<": "<", ">": ">", r"\lt": "<", r"\gt": ">"}
COMPARISONS |= dict.fromkeys([*commands("le leq leqslant leqq"), "≤", "⩽", "<="], r"\le")
COMPARISONS |= dict.fromkeys([*commands("ge geq geqslant geqq"), "≥", "⩾", ">="], r"\ge")
COMPARISONS |= dict.fromkeys([*commands("ne neq"), "≠", r"\not="], r"\ne")
DEFINITIONS = {
    ":=",
    "=:",
    "≜",
    "≔",
    *commands("triangleq coloneqq coloneq eqqcolon eqcolon doteq defeq eqdef"),
}
LOGIC = {*"⇒⇔⟹⟺∧∨¬∃", *commands("implies iff impliedby Rightarrow Leftarrow Leftrightarrow Longrightarrow")}
LOGIC |= commands("Longleftarrow Longleftrightarrow land lor neg lnot exists nexists therefore")
HENCE = {*"⇒⟹", *commands("implies Rightarrow Longrightarrow therefore")}
_OTHER_SIGNS = {
    *"≈∼≲≳≡∝→∈≪≫",
    *commands("approx sim simeq cong equiv propto asymp lesssim gtrsim ll gg to in"),
}
_OTHER_SIGNS |= commands(
    "notin ni rightarrow longrightarrow leftarrow gets mapsto prec succ preceq succeq perp"
)
_OTHER_SIGNS |= commands("subset subseteq supset supseteq lessapprox gtrapprox nleq ngeq nless ngtr lessgtr")
_OTHER_SIGNS |= commands("gtrless xrightarrow uparrow downarrow searrow nearrow preccurlyeq succcurlyeq")

_KINDS: dict[str, Kind] = {
    **dict.fromkeys([*COMPARISONS, *DEFINITIONS, *LOGIC, *_OTHER_SIGNS], "sign"),
    **dict.fromkeys([*"+-−/×·", *commands("cdot times div pm mp")], "operator"),
    **dict.fromkeys([*"([", *commands("{ lbrace lbrack langle lfloor lceil")], "open"),
    **dict.fromkeys([*")]", *commands("} rbrace rbrack rangle rfloor rceil")], "close"),
    **dict.fromkeys(",;:", "comma"),
    **dict.fromkeys(commands("quad qquad hspace hfill enspace enskip"), "gap"),
    **dict.fromkeys([*" ~\xa0", "\\ ", *commands(", ; : ! > thinspace")], "space"),
    **dict.fromkeys([r"\\", r"\cr", r"\intertext", r"\shortintertext"], "row"),
    **dict.fromkeys([r"\forall", "∀"], "words"),
    "&": "tab",
}
_SILENT = {"label": "{", "tag": "*{", "color": "[{", "vspace": "*{", "displaybreak": "[", "MoveEqLeft": "["}
_SILENT |= dict.fromkeys(["phantom", "hphantom", "vphantom", "IEEEeqnarraymulticolspace"], "{")
_SILENT |= dict.fromkeys(
    ["nonumber", "notag", "qedhere", "allowdisplaybreaks", "displaystyle", "textstyle"], ""
)
_SILENT |= dict.fromkeys(["IEEEnonumber", "IEEEyesnumber", "IEEEyessubnumber", "IEEEnosubnumber"], "*")
_SILENT |= dict.fromkeys(["IEEEeqnarraynumspace", "allowbreak", "qed"], "")
_WRAPPERS = {"IEEEeqnarraymulticol": "{{{"}
_WRAPPERS |= dict.fromkeys(["boxed", "ensuremath", "lefteqn", "mathrel", "shoveleft", "shoveright"], "{")
_TEXTS = dict.fromkeys(["text", "textrm", "textit", "textnormal", "textup", "mbox", "hbox"], "{")
_STACKS = dict.fromkeys(["overset", "stackrel", "underset"], "{{")
_OTHERS = {
    "\\": "*[",
    "hspace": "*{",
    "intertext": "{",
    "shortintertext": "{",
    "eqref": "{",
    "xrightarrow": "[{",
}
_ARGUMENTS = _SILENT | _WRAPPERS | _TEXTS | _STACKS | _OTHERS
_LAYOUTS = {"split": "", "aligned": "[", "gathered": "[", "multlined": "[", "alignedat": "[{"}
_OPENINGS = {"alignat": "{", "IEEEeqnarray": "[{"}
_SIZE = re.compile(r"\\(?:m?left|m?right|middle|[bB]igg?[lrm]?)")
_PROSE = re.compile(r"^[\s(~]|[\s$~]$|\$|\w[\s.]+\w|\\(?:eq|c|C)?ref")


class Atom(NamedTuple):
    """`extra` is what is stacked on a sign, the environment that a row ends in, the words of a text, or
    the `\\label` that a space stands for.
    """

    kind: Kind
    text: str
    origin: Token
    extra: str = ""


def atoms(display: Display) -> list[Atom]:
    """Raises `InputError` if the display's braces or environments do not match."""
    tokens, name = list(characters(display.tokens)), display.environment
    depths = accumulate((t.text in ("{", r"\begin")) - (t.text in ("}", r"\end")) for t in tokens)
    if max(depths, default=0) > DEEPEST:
        raise InputError(f"Its groups are nested more than {DEEPEST} deep.")
    try:
        stream = Stream(tokens)
        _arguments(stream, _OPENINGS.get(name, ""), [])
        return _joined(_flat(stream, name))
    except Unclosed:
        raise InputError("Its braces or environments do not match, or a command lacks an argument.") from None


def _flat(stream: Stream, environment: str) -> Iterator[Atom]:
    for token in stream:
        if token.text in ("}", r"\end"):
            raise Unclosed(token.text)
        if token.text == "{":
            yield from _group(stream.until("}"), token, environment)
        elif token.text == "$":
            yield Atom("math", f"${spelled(stream.until('$'))}$", token)
        elif token.text == r"\begin":
            yield from _environment(stream, token)
        elif token.text[0] == "\\":
            yield from _command(stream, token, environment)
        else:
            yield Atom(_KINDS.get(token.text, "math"), token.text, token)


def _group(tokens: list[Token], origin: Token, environment: str) -> Iterator[Atom]:
    yield Atom("math", "{", origin, "group")
    yield from _flat(Stream(tokens), environment)
    yield Atom("math", "}", origin, "group")


def _environment(stream: Stream, origin: Token) -> Iterator[Atom]:
    name, body = spelled(stream.argument()), stream.until(r"\end", opener=r"\begin")
    if spelled(stream.argument()) != name:
        raise Unclosed(name)
    if name not in _LAYOUTS:
        yield Atom("math", rf"\begin{{{name}}}{spelled(body)}\end{{{name}}}", origin)
        return
    inner, shape = Stream(body), _LAYOUTS[name]
    is_placed = re.match(r"\s*\[[tbc]\]", spelled(body[:5]))  # Any other bracket starts the formula.
    _arguments(inner, shape if is_placed else shape.lstrip("["), [])
    yield from _flat(inner, name)


def _arguments(stream: Stream, shape: str, source: list[str]) -> list[list[Token]]:
    """The arguments in braces, for a shape such as `*[{`. `source` gains them all as they were typed."""
    found = []
    for kind in shape:
        if kind == "{":
            if stream.peek() in ("", "}"):
                raise Unclosed(kind)
            found.append(stream.argument())
            source.append(f"{{{spelled(found[-1])}}}")
        elif stream.take(kind, spaces=shape == "*["):  # After `\\` and a space, a bracket starts the row.
            source.append("*" if kind == "*" else f"[{spelled(stream.until(']'))}]")
    return found


def _command(stream: Stream, token: Token, environment: str) -> Iterator[Atom]:
    command, name, parts = token.text, token.text[1:], [token.text]
    arguments = _arguments(stream, _ARGUMENTS.get(name, ""), parts)
    source, inside = "".join(parts), [spelled(argument) for argument in arguments]
    if name == "tag" and re.search(r"\w\s+\S", inside[0]):  # Such as \tag{if $x > 0$}.
        yield Atom("words", source, token, inside[0])
    if name == "label":
        yield Atom("space", " ", token, inside[0].strip())
    if name in _SILENT:
        return
    if re.fullmatch(r"\\mathrel\{\s*\\mathop\s*(:|\{:\})\s*\}|\\vcentcolon|\\colon", source):
        yield Atom("comma", ":", token)
    elif name == "ensuremath":
        yield from _flat(Stream(arguments[-1]), environment)
    elif name in _WRAPPERS:
        yield from _group(arguments[-1], token, environment)
    elif name in _TEXTS or name == "eqref":
        words = source if name == "eqref" else inside[0]
        yield Atom("words" if _PROSE.search(words) else "math", source, token, words)
    elif name in _STACKS and _KINDS.get(inside[1].strip()) == "sign":
        yield Atom("sign", inside[1].strip(), token, inside[0])
    elif _KINDS.get(command) == "row":
        yield Atom("row", command, token, inside[0] if "text" in name else environment)
    else:
        kind = _KINDS.get(command, "math")
        yield Atom(kind, source, token, "for all" * (kind == "words"))


def _joined(found: Iterator[Atom]) -> list[Atom]:
    """Close up groups, and join what reads as one thing: `\\left(`, `:=`, a script and its sign."""
    levels: list[list[Atom]] = [[]]
    for atom in found:
        if atom.extra == "group" and atom.text == "{":
            levels.append([])
            continue
        is_group = atom.extra == "group" and atom.text == "}"
        inside, done = (levels.pop(), levels[-1]) if is_group else ([], levels[-1])
        if is_group:
            last = next((a.text for a in reversed(done) if a.kind != "space"), "")
            is_sign = [a.kind for a in inside if a.kind != "space"] == ["sign"]
            if is_sign and last[1:] in MARK_OF:  # Such as \dot{=}.
                done[-1] = Atom("sign", f"{last}{{{source_of(inside)}}}", atom.origin)
            elif last not in ("^", "_") and (is_sign or not _is_command(done)) and _is_layout(inside):
                done += inside
            else:
                done.append(Atom("math", "{" + source_of(inside) + "}", atom.origin))
        else:
            _append(done, atom)
    return levels[0]


def _is_command(done: list[Atom]) -> bool:
    """Whether a group that comes next may be an argument."""
    last = next((atom for atom in reversed(done) if atom.kind != "space"), None)
    return last is not None and last.kind == "math" and (last.text[0] == "\\" or last.text[-1] == "}")


def _is_layout(inside: list[Atom]) -> bool:
    """Whether the braces are only for colour or spacing: around a relation, a lone operator, or nothing."""
    kinds = [atom.kind for atom in inside if atom.kind != "space"]
    depths = accumulate((kind == "open") - (kind == "close") for kind in kinds)
    return kinds in ([], ["operator"]) or any(
        k == "sign" and not d for k, d in zip(kinds, depths, strict=True)
    )


def _append(done: list[Atom], atom: Atom) -> None:
    place = len(done) - 1
    while place > 0 and done[place].kind == "space":
        place -= 1
    last = done[place] if done else atom._replace(kind="space", text="")
    pair = last.text + atom.text
    if atom.kind == "space":
        done += [atom] * (atom.text != " " or bool(atom.extra) or not done or done[-1].text != " ")
    elif last.text in ("^", "_"):
        done.append(atom._replace(kind="math", text=atom.text))
    elif _SIZE.fullmatch(last.text):
        kind = atom.kind if atom.kind in ("open", "close", "operator") else "math"
        kind = "open" if "left" in last.text else "close" if "right" in last.text else kind
        done[place:] = [last._replace(kind=kind, text=pair)]
    elif _KINDS.get(pair) == "sign" and pair[0] != "\\" or (last.text == r"\not" and atom.kind == "sign"):
        done[place:] = [last._replace(kind="sign", text=pair)]
    else:
        done.append(atom)


def source_of(run: list[Atom]) -> str:
    """The atoms as LaTeX on one line."""
    parts: list[str] = []
    for atom in run:
        text = atom.text
        if atom.kind == "sign" and atom.extra:
            text = rf"\overset{{{atom.extra}}}{{{text}}}"
        ends_word = bool(parts) and re.search(r"\\[a-zA-Z]+$", parts[-1])
        parts.append(" " + text if ends_word and text[:1].isalnum() else text)
    return re.sub(r"(?<!\\) +$|^ +", "", re.sub(r" +", " ", "".join(parts)))
