"""The top level of a display as a flat list: operands, signs, separators and words."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from pylatexenc import latexwalker as nodes
from pylatexenc.macrospec import EnvironmentSpec, LatexContextDb, MacroSpec, MacroStandardArgsParser

from symbounds.errors import InputError
from symbounds.manuscript.source import Display
from symbounds.notation.names import MARK_OF
from symbounds.notation.tex import Token, spellings

DEEPEST = 60

Kind = Literal["math", "operator", "sign", "open", "close", "comma", "gap", "tab", "row", "words", "space"]


def _commands(names: str) -> set[str]:
    return {"\\" + name for name in names.split()}


COMPARISONS = {"=": "=", "==": "=", "<": "<", ">": ">", r"\lt": "<", r"\gt": ">"}
COMPARISONS |= dict.fromkeys([*_commands("le leq leqslant leqq"), "≤", "⩽", "<="], r"\le")
COMPARISONS |= dict.fromkeys([*_commands("ge geq geqslant geqq"), "≥", "⩾", ">="], r"\ge")
COMPARISONS |= dict.fromkeys([*_commands("ne neq"), "≠", r"\not="], r"\ne")
DEFINITIONS = {
    ":=",
    "=:",
    "≜",
    "≔",
    *_commands("triangleq coloneqq coloneq eqqcolon eqcolon doteq defeq eqdef"),
}
LOGIC = {*"⇒⇔⟹⟺∧∨¬∃", *_commands("implies iff impliedby Rightarrow Leftarrow Leftrightarrow Longrightarrow")}
LOGIC |= _commands("Longleftarrow Longleftrightarrow land lor neg lnot exists nexists therefore")
_OTHER_SIGNS = {
    *"≈∼≲≳≡∝→∈≪≫",
    *_commands("approx sim simeq cong equiv propto asymp lesssim gtrsim ll gg to in"),
}
_OTHER_SIGNS |= _commands(
    "notin ni rightarrow longrightarrow leftarrow gets mapsto prec succ preceq succeq perp"
)
_OTHER_SIGNS |= _commands("subset subseteq supset supseteq lessapprox gtrapprox nleq ngeq nless ngtr lessgtr")
_OTHER_SIGNS |= _commands("gtrless xrightarrow uparrow downarrow searrow nearrow preccurlyeq succcurlyeq")

_KINDS: dict[str, Kind] = {
    **dict.fromkeys([*COMPARISONS, *DEFINITIONS, *LOGIC, *_OTHER_SIGNS], "sign"),
    **dict.fromkeys([*"+-−/×·", *_commands("cdot times div pm mp")], "operator"),
    **dict.fromkeys([*"([", *_commands("{ lbrace lbrack langle lfloor lceil")], "open"),
    **dict.fromkeys([*")]", *_commands("} rbrace rbrack rangle rfloor rceil")], "close"),
    **dict.fromkeys(",;:", "comma"),
    **dict.fromkeys(_commands("quad qquad hspace hfill enspace enskip"), "gap"),
    **dict.fromkeys([*" ~\xa0", "\\ ", *_commands(", ; : ! > thinspace")], "space"),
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
_OTHERS = {"hspace": "*{", "intertext": "{", "shortintertext": "{", "eqref": "{", "xrightarrow": "[{"}
_ARGUMENTS = _SILENT | _WRAPPERS | _TEXTS | _STACKS | _OTHERS
_LAYOUTS = {"split": "", "aligned": "", "gathered": "", "multlined": "", "alignedat": "{"}
_PLACEMENT = re.compile(r"(?<=ed\})\s*\[[tbc]\]|(?<=edat\})\s*\[[tbc]\]")
_COLON = re.compile(r"\\mathrel\s*\{\s*\\mathop\s*(?::|\{:\})\s*\}|\\vcentcolon|\\colon(?![a-zA-Z])")
_SIZE = re.compile(r"\\(?:m?left|m?right|middle|[bB]igg?[lrm]?)")
_PROSE = re.compile(r"^[\s(~]|[\s$~]$|\$|\w[\s.]+\w|\\(?:eq|c|C)?ref")


class Atom(NamedTuple):
    """`extra` is the label stacked on a sign, the environment that a row ends in, or the words of a text."""

    kind: Kind
    text: str
    origin: Token
    extra: str = ""


def atoms(display: Display) -> list[Atom]:
    """Raises `InputError` if the display's braces or environments do not match."""
    tokens, name = display.tokens, display.environment
    if (
        max(accumulate((t.text in ("{", r"\begin")) - (t.text in ("}", r"\end")) for t in tokens), default=0)
        > DEEPEST
    ):
        raise InputError(f"Its groups are nested more than {DEEPEST} deep.")
    opening, texts = rf"\begin{{{name}}}", list(spellings(tokens))
    starts = list(accumulate(map(len, texts), initial=len(opening)))[:-1]
    source = _PLACEMENT.sub(lambda match: " " * len(match[0]), rf"{opening}{''.join(texts)} \end{{{name}}}")
    source = _COLON.sub(lambda match: ":".ljust(len(match[0])), source)
    try:
        tree = nodes.LatexWalker(source, _context(), tolerant_parsing=False).get_latex_nodes()[0]
    except (nodes.LatexWalkerError, RecursionError):
        raise InputError("Its braces or environments do not match, or a command lacks an argument.") from None
    found = (
        Atom(kind, text, tokens[max(bisect_right(starts, place) - 1, 0)], extra)
        for kind, text, place, extra in (_flat(tree[0].nodelist, name) if tokens else ())
    )
    return _joined(found)


@cache
def _context() -> Any:
    macros = [MacroSpec(name, args) for name, args in _ARGUMENTS.items()]
    macros.append(MacroSpec("\\", MacroStandardArgsParser("*[", optional_arg_no_space=True)))
    environments = _LAYOUTS | {"alignat": "{", "IEEEeqnarray": "[{"}
    context = LatexContextDb()
    context.add_context_category(
        "displays", macros, [EnvironmentSpec(*pair) for pair in environments.items()]
    )
    context.set_unknown_macro_spec(MacroSpec(""))
    context.set_unknown_environment_spec(EnvironmentSpec(""))
    return context


Piece = tuple[Kind, str, int, str]


def _flat(children: list[Any], environment: str) -> Iterator[Piece]:
    for node in children:
        if isinstance(node, nodes.LatexCharsNode):
            yield from (
                (_KINDS.get(c, "math"), c, node.pos + place, "") for place, c in enumerate(node.chars)
            )
        elif isinstance(node, nodes.LatexMacroNode):
            yield from _command(node, environment)
        elif isinstance(node, nodes.LatexGroupNode):
            yield "math", "{", node.pos, "group"
            yield from _flat(node.nodelist, environment)
            yield "math", "}", node.pos, "group"
        elif isinstance(node, nodes.LatexEnvironmentNode) and node.environmentname in _LAYOUTS:
            yield from _flat(node.nodelist, node.environmentname)
        else:
            yield "math", node.latex_verbatim(), node.pos, ""


def _command(node: Any, environment: str) -> Iterator[Piece]:
    name, command = node.macroname, "\\" + node.macroname
    arguments = [argument for argument in getattr(node.nodeargd, "argnlist", ()) if argument is not None]
    if len(arguments) < _ARGUMENTS.get(name, "").count("{"):
        raise InputError(f"{command} lacks an argument.")
    if name == "tag" and re.search(r"\w\s+\S", _inside(arguments[-1])):  # Such as \tag{if $x > 0$}.
        yield "words", node.latex_verbatim(), node.pos, _inside(arguments[-1])
    if name in _SILENT:
        return
    if name == "ensuremath":
        yield from _flat(getattr(arguments[-1], "nodelist", arguments[-1:]), environment)
    elif name in _WRAPPERS:
        yield from _flat(arguments[-1:], environment)
    elif name in _TEXTS or name == "eqref":
        words = node.latex_verbatim() if name == "eqref" else _inside(arguments[0])
        yield "words" if _PROSE.search(words) else "math", node.latex_verbatim(), node.pos, words
    elif name in _STACKS and _KINDS.get(_inside(arguments[1]).strip()) == "sign":
        yield "sign", _inside(arguments[1]).strip(), node.pos, _inside(arguments[0])
    elif _KINDS.get(command) == "row":
        yield "row", command, node.pos, _inside(arguments[0]) if "text" in name else environment
    else:
        kind = _KINDS.get(command, "math")
        yield (
            kind,
            node.latex_verbatim().strip() if arguments else command,
            node.pos,
            "for all" * (kind == "words"),
        )


def _inside(node: Any) -> str:
    source = node.latex_verbatim()
    return source[1:-1] if isinstance(node, nodes.LatexGroupNode) else source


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
        done += [atom] * (atom.text != " " or not done or done[-1].text != " ")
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
