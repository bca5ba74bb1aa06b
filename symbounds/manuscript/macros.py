"""A manuscript's own macros: reading their definitions, and expanding them as TeX would."""

from __future__ import annotations

from dataclasses import dataclass, replace

from symbounds.errors import InputError, LimitError
from symbounds.notation.read.tokens.words import SIGNS
from symbounds.notation.tex import Stream, Token, Unclosed, spelled, tokenize

_COMMANDS = {r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand"}
_DOCUMENT_COMMANDS = {rf"\{verb}DocumentCommand" for verb in ("New", "Renew", "Provide", "Declare")}
_DEFS = {r"\def", r"\gdef", r"\edef", r"\xdef"}
_ENVIRONMENTS = {r"\newenvironment", r"\renewenvironment"}
_OTHERS = {r"\let", r"\DeclareMathOperator", r"\DeclarePairedDelimiter"}
DEFINERS = _COMMANDS | _DOCUMENT_COMMANDS | _DEFS | _ENVIRONMENTS | _OTHERS

DISPLAYS = {"equation", "displaymath", "align", "flalign", "alignat", "gather", "multline", "eqnarray"}
DISPLAYS |= {"IEEEeqnarray", "dmath"}
INPUTS = {r"\input", r"\include", r"\subfile", r"\import", r"\subimport", r"\InputIfFileExists"}

# These take a macro as one whole argument, so its expansion needs braces. `^`, `_` and `\sqrt` do not.
_ARITY = dict.fromkeys(["frac", "tfrac", "dfrac", "cfrac", "nicefrac", "binom", "overset", "stackrel"], 2)
_INVISIBLE = {r"\xspace", r"\relax", r"\protect", r"\ignorespaces"}
_IN_ARGUMENT = "it is defined inside the argument of another command"
# These are only ever redefined for a while, as for a bookmark or a title.
_LAYOUT = {"\\\\", "\\ ", r"\,", r"\;", r"\quad", r"\qquad", r"\label", r"\eqref", r"\ref"}
_PROOF_ENDS = (r"\qed", r"\qedhere")  # However they are drawn.
_DECORATIONS = {r"\underbrace": "_", r"\overbrace": "^", r"\textcolor": ""}
_DEEPEST_GROUP = 255  # TeX's own limit. A group below it was closed in a way that we did not see.


class Doubtful(InputError):
    """A macro whose meaning cannot be told without running TeX."""


@dataclass(frozen=True)
class Macro:
    """`body` has the tokens `#1` to `#9` for the arguments. With a `default`, the first is optional."""

    body: tuple[Token, ...] = ()
    arity: int = 0
    default: tuple[Token, ...] | None = None
    paired: bool = False
    doubt: str | None = None
    structural: bool = False  # It opens or closes a display, or reads a file.
    redefines: tuple[str, ...] = ()


class Macros:
    """The definitions in force, which end with the group that they are made in."""

    def __init__(self) -> None:
        self._table: dict[str, Macro] = {}
        self._groups: list[tuple[bool, dict[str, Macro | None]]] = []

    def get(self, token: Token) -> Macro | None:
        return None if token.frozen else self._table.get(token.text)

    def open_group(self, is_argument: bool = False) -> None:
        self._groups.append((is_argument, {}))
        del self._groups[:-_DEEPEST_GROUP]

    def close_group(self) -> None:
        is_argument, earlier = self._groups.pop() if self._groups else (False, {})
        for name, macro in earlier.items():
            made = self._table[name]
            if macro is None:
                del self._table[name]
            else:
                self._table[name] = macro
            if is_argument and name not in _LAYOUT:
                self._set(name, _after_argument(macro, made))

    def distrust(self, name: str, why: str) -> None:
        if name not in _LAYOUT:
            self._set(name, Macro(doubt=why))

    def _set(self, name: str, macro: Macro, everywhere: bool = False) -> None:
        if everywhere:
            for _, earlier in self._groups:
                earlier.pop(name, None)
        elif self._groups:
            self._groups[-1][1].setdefault(name, self._table.get(name))
        self._table[name] = macro

    def define(self, definer: str, stream: Stream, everywhere: bool, conditional: bool) -> None:
        """Read the definition that follows `definer`. It may or may not take effect if `conditional`."""
        stream.take("*")
        name = spelled(stream.single() if definer in (*_DEFS, r"\let") else stream.argument()).strip()
        if definer in _ENVIRONMENTS:
            made = {f"\\begin {name}": _command(stream), f"\\end {name}": Macro(_body(stream.argument()))}
        elif name == r"\csname":
            name = "\\" + spelled(stream.until(r"\endcsname")).strip()
            made = {name: replace(self._read(definer, stream), doubt=r"it is defined through \csname")}
        else:
            made = {name: self._read(definer, stream)}
        for name, macro in made.items():
            old = self._table.get(name)
            if not name.startswith("\\") or (old and definer.lower().startswith(r"\provide")):
                continue
            replaces = "renew" in definer.lower() or definer in (*_DEFS, r"\let") and _is_built_in(name)
            if conditional and (spelled(old.body) != spelled(macro.body) if old else replaces):
                macro = Macro(doubt=r"its meaning depends on an \if")
            if old or not (definer.lower().startswith(r"\provide") and _is_built_in(name)):
                self._set(name, self._classified(macro), everywhere or definer in (r"\gdef", r"\xdef"))

    def _read(self, definer: str, stream: Stream) -> Macro:
        if definer in _COMMANDS:
            return _command(stream)
        if definer in _DOCUMENT_COMMANDS:
            kinds, body = spelled(stream.argument()).replace(" ", ""), _body(stream.argument())
            plain = set(kinds) <= {"m"}
            return Macro(body, len(kinds), doubt=None if plain else f"it has the argument types {kinds}")
        if definer == r"\let":
            stream.take("=")
            other = stream.single()
            return next(
                filter(None, map(self.get, other)), Macro(tuple(t._replace(frozen=True) for t in other))
            )
        if definer == r"\DeclareMathOperator":
            return Macro((Token(r"\operatorname"), Token("{"), *stream.argument(), Token("}")))
        if definer == r"\DeclarePairedDelimiter":
            left, right = stream.argument(), stream.argument()
            return Macro((Token(r"\left"), *left, Token("#1"), Token(r"\right"), *right), 1, paired=True)
        pattern, body = spelled(stream.until("{")).strip(), _body(stream.until("}"))
        if not "#1#2#3#4#5#6#7#8#9".startswith(pattern):
            return Macro(body, doubt="its arguments are delimited")
        if definer in (r"\edef", r"\xdef") and any(map(self.get, body)):
            return Macro(body, doubt=f"it is defined by {definer}")
        return Macro(body, len(pattern) // 2)

    def _classified(self, macro: Macro) -> Macro:
        texts = [token.text for token in macro.body if token.text not in ("{", "}", " ", "*")]
        inner = list(filter(None, map(self.get, macro.body)))
        pairs = list(zip(texts, texts[1:], strict=False))
        structural = (
            any(text in INPUTS or text in (r"\[", r"\]") for text in texts)
            or any((a in (r"\begin", r"\end") and b in DISPLAYS) or a == b == "$" for a, b in pairs)
            or any(other.structural for other in inner)
        )
        redefined = [b for a, b in pairs if a in DEFINERS] + [name for m in inner for name in m.redefines]
        return replace(macro, structural=structural and not macro.doubt, redefines=tuple(set(redefined)))

    def expand(self, tokens: list[Token]) -> list[Token]:
        """The tokens with no macro of the manuscript left. Raises `Doubtful` rather than guess."""
        stream, done = Stream(tokens), []
        budget = Allowance(20_000 + 100 * len(tokens))
        try:
            for token in stream:
                macro = None if token.text in _PROOF_ENDS else self.get(token)
                if macro and (macro.doubt or macro.redefines):
                    why = macro.doubt or "it defines other macros"
                    raise Doubtful(f"The meaning of {token.text} cannot be told without running TeX: {why}.")
                if macro:
                    budget.spend(token, call(token, macro, stream))
                    continue
                left, right = token._replace(text="{"), token._replace(text="}")
                if token.text in _INVISIBLE:
                    continue
                if token.text in _DECORATIONS:
                    stream.push([left, *_undecorated(token, stream), right])
                    continue
                done.append(token)
                count = _ARITY.get(token.text[1:], 0) if token.is_word and stream.peek() != "[" else 0
                stream.push([t for _ in range(count) for t in (left, *stream.argument(), right)])
                budget.spend(token, 0)
        except Unclosed as error:
            raise Doubtful(f"A closing {error} is missing.") from None
        return done

    def expand_text(self, text: str) -> str:
        return spelled(self.expand(list(tokenize(text, ""))))


def _after_argument(earlier: Macro | None, made: Macro) -> Macro:
    """One made as in `\\AtBeginDocument{...}` may outlive it, so it is in doubt unless nothing changes."""
    if earlier is None:  # The body is kept, for the other branch of an \ifthenelse to agree with.
        return replace(made, doubt=_IN_ARGUMENT, structural=False, redefines=())
    is_same = spelled(earlier.body) == spelled(made.body)
    is_same &= replace(earlier, body=made.body, doubt=None) == made
    return made if is_same and earlier.doubt in (None, _IN_ARGUMENT) else Macro(doubt=_IN_ARGUMENT)


class Allowance:
    """How many tokens expansion may make. Running out is how a loop shows."""

    def __init__(self, tokens: int) -> None:
        self.left = tokens

    def spend(self, token: Token, count: int) -> None:
        self.left -= count + 1
        if self.left < 0:
            raise LimitError(
                f"The macro {token.text} is part of a loop, or its expansion grows past the limit."
            )


def call(token: Token, macro: Macro, stream: Stream) -> int:
    """Replace a macro and its arguments by its body, at the caller's line. Returns the tokens made."""
    arguments = []
    if macro.paired and not stream.take("*"):
        stream.optional()
    if macro.default is not None:
        given = stream.optional()
        arguments.append(list(macro.default) if given is None else given)
    arguments += [stream.argument() for _ in range(macro.arity - len(arguments))]
    numbered = {f"#{number}": argument for number, argument in enumerate(arguments, 1)}
    made: list[Token] = []
    for part in macro.body:
        made += numbered.get(part.text, [Token(part.text, token.file, token.line, part.frozen)])
    stream.push(made)
    return len(made)


def _undecorated(token: Token, stream: Stream) -> list[Token]:
    """The formula that a colour, or a brace with its label, only draws attention to."""
    if token.text == r"\textcolor":
        stream.optional()
        stream.argument()
    formula, script = stream.argument(), _DECORATIONS[token.text]
    if script and stream.peek().startswith(script):
        stream.single()
        stream.argument()
    return formula


def _command(stream: Stream) -> Macro:
    count = spelled(stream.optional() or ()).strip() or "0"
    default = stream.optional()
    body = _body(stream.argument())
    if count not in list("0123456789"):
        return Macro(doubt=f"it has {count} arguments")
    return Macro(body, int(count), None if default is None else tuple(default))


def _body(tokens: list[Token]) -> tuple[Token, ...]:
    """Join each `#` to its number."""
    stream, body = Stream(tokens), []
    for token in stream:
        body.append(token._replace(text="#" + spelled(stream.single())) if token.text == "#" else token)
    return tuple(body)


def _is_built_in(name: str) -> bool:
    """Whether the name has a meaning in formulas without any definition."""
    return name in SIGNS
