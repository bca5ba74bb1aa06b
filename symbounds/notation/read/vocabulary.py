"""What each name means in one call."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sympy import Basic, Dummy, Expr, Indexed, IndexedBase, Product, Sum, Symbol
from sympy.core.function import AppliedUndef

from symbounds.algebra.values import variables
from symbounds.convert.inert import inert
from symbounds.convert.matrices import matrix_symbols, scalars
from symbounds.errors import InputError
from symbounds.notation.names import core_key, is_letter, key, latex_name
from symbounds.notation.read.calculus.survey import Survey
from symbounds.notation.read.tokens.source import Source, Token, split, walk
from symbounds.statements.matrices.sizes import definite
from symbounds.statements.terms import Term, Variable

BINDERS = ("sum", "prod", "sup", "inf", "min", "max", "lim", "limsup", "liminf", "argmin", "argmax")


class Definition(NamedTuple):
    """A `let`. The body is read anew at each use, so that every guard applies to what it expands to."""

    name: str
    parameters: tuple[str, ...]
    source: Source
    body: tuple[Token, ...]

    def has_bare(self, name: str) -> bool:
        """Whether the body has the name with no subscript, prime or star."""
        levels = (self.body, *(token.inner for token in walk(self.body)))
        places = ((level, at) for level in levels for at, token in enumerate(level) if token.text == name)
        return any(
            _subscript_after(level, at) is None
            and not {"PRIME", "MARK", "TIMES"}
            & {x.contents[0].kind for x in level[at : _past_scripts(level, at)] if x.contents}
            for level, at in places
        )


class Matrix(NamedTuple):
    """`value` is a matrix symbol of SymPy's, or a term."""

    name: str
    value: Any


class Table:
    """Things by name. A name finds a thing spelled otherwise, but two spellings in one syntax stay apart."""

    def __init__(self) -> None:
        self._things: dict[object, list[Any]] = {}
        self._spelled: dict[tuple[bool, str], str] = {}

    def __contains__(self, name: str) -> bool:
        return key(name) in self._things

    def has_key(self, spelling: object) -> bool:
        return spelling in self._things

    def copy(self) -> Table:
        twin = Table()
        twin._things = {name: list(alike) for name, alike in self._things.items()}
        twin._spelled = dict(self._spelled)
        return twin

    def add(self, thing: Any) -> None:
        alike = self._things.setdefault(key(thing.name), [])
        if thing not in alike:
            alike.append(thing)

    def replace(self, thing: Any) -> None:
        self._things[key(thing.name)] = [thing]

    def find(self, name: str, is_latex: bool) -> Any:
        alike = self._things.get(key(name), [])
        found = [thing for thing in alike if thing.name == name]
        if not found:
            found = [thing for thing in alike if self._spelled.get((is_latex, thing.name), name) == name]
        if len(found) > 1:
            found = [thing for thing in found if latex_name(thing.name) == latex_name(name)] or found
        if len(found) > 1:
            raise InputError(f"The name {name} fits two different symbols of this call. Rename one of them.")
        if found and (other := self._spelled.setdefault((is_latex, found[0].name), name)) != name:
            raise InputError(f"Both {other} and {name} are used for {found[0].name}. Keep to one spelling.")
        return found[0] if found else None


class Vocabulary:
    def __init__(self) -> None:
        self.symbols, self.bases, self.functions = Table(), Table(), Table()
        # A family is a definition such as `w_i = n_i/N`, whose subscript is its parameter.
        self.definitions, self.families = Table(), Table()
        # The definitions such as `a_0 = 1`, under the name of their sequence.
        self.entries: dict[object, tuple[Definition, ...]] = {}
        # The positive definite matrices that the call was given, and those that its texts declare.
        self.matrices, self.declared_matrices = Table(), Table()
        self.matrix_names: set[str] = set()
        self.new: list[Symbol | IndexedBase] = []
        self.ranges: dict[object, set[tuple[Expr, Expr]]] = {}
        self.constants_used: set[str] = set()
        # What the texts show before they are read.
        self.indexed: set[object] = set()
        self.indices: set[str] = set()
        self.subscripts: list[tuple[object, frozenset[str]]] = []
        self.arities: set[tuple[object, int]] = set()  # the names that surely have several indices
        self.standing_alone: set[object] = set()
        self.declared: set[str] = set()
        # For a name not known to be indexed, a symbol that was made of it and a subscript.
        self.unindexed: dict[object, str] = {}
        # For such a symbol, the element that may be meant instead.
        self.readings: dict[Variable, Term] = {}
        self.survey_of_calculus: Survey | None = None  # if its terms are read

    def copy(self) -> Vocabulary:
        twin = Vocabulary()
        vars(twin).update({name: held if held is None else held.copy() for name, held in vars(self).items()})
        twin.ranges = {place: set(found) for place, found in self.ranges.items()}
        return twin

    def learn(self, expression: Basic) -> None:
        """Take in the free symbols, the indexed bases, the functions and the ranges of an expression."""
        for matrix in matrix_symbols(expression):
            self.matrices.add(Matrix(matrix.name, matrix))
            self.matrix_names.add(matrix.name)
        for variable in scalars(expression):
            if isinstance(variable, IndexedBase):
                self.bases.add(variable)
            elif isinstance(variable, Symbol) and not isinstance(variable, Dummy):
                self.symbols.add(variable)
        self.add_indices(
            x.name for e in expression.atoms(Indexed) for x in variables(*e.indices) if x.is_Symbol
        )
        for call in expression.atoms(AppliedUndef):
            self.functions.add(call.func)
        for total in expression.atoms(Sum, Product):
            self.learn_range(total.function, total.limits)

    @property
    def has_matrices(self) -> bool:
        return bool(self.matrix_names)

    def matrix(self, name: str, is_latex: bool) -> Term | None:
        found = self.matrices.find(name, is_latex) or self.declared_matrices.find(name, is_latex)
        if found is not None and name in self.symbols and self.symbols.find(name, is_latex) not in self.new:
            raise InputError(f"{name} names both a number and a matrix. Rename one of them.")
        return found and (found.value if isinstance(found.value, Term) else inert(found.value))

    def _survey_matrices(self, tokens: Sequence[Token]) -> None:
        """Note the names in `A, B_1 positive definite`."""
        waiting: list[str] = []
        for clause in split(tokens, "COMMA", "AND"):
            kinds = [token.kind for token in clause]
            length = 3 if kinds[1:2] == ["SUB"] and kinds[2:] else 1
            if kinds[:1] == ["NAME"] and set(kinds[length:]) <= {"QUALITY", "DECLARATION"}:
                waiting.append(clause[0].text + (f"_{subscript_text(clause[2])}" if length > 1 else ""))
            if any((token.kind, token.text) == ("QUALITY", "definite") for token in clause):
                for name in (x for x in waiting if x not in self.declared_matrices):
                    self.declared_matrices.add(Matrix(name, definite(name)))
                    self.matrix_names.add(name)
            if len(clause) > length:
                waiting = []

    def learn_range(self, term: Basic, limits: Iterable[Sequence[Expr]]) -> None:
        for index, lower, upper in limits:
            for element in term.atoms(Indexed):
                if index in element.indices:
                    place = key(element.base.name), element.indices.index(index)
                    self.ranges.setdefault(place, set()).add((lower, upper))

    def survey(self, tokens: Sequence[Token]) -> None:
        """Note which names a text indexes, declares, or uses where they cannot be functions."""
        for level in (tokens, *(token.inner for token in walk(tokens) if token.inner)):
            for at, token in enumerate(level):
                if (script := _subscript_after(level, at)) and len(token.names) == 1:
                    self.subscripts.append((core_key(*token.names), _letters(script)))
                    self.arities.add((core_key(*token.names), _arity(script)))
                    self.indexed |= {core_key(*token.names)} if script.kind == "INDEX" else set()
        self._survey_matrices(tokens)
        if self.survey_of_calculus is not None:
            self.indexed |= set(map(core_key, self.survey_of_calculus.sequences))
            self.indices |= self.survey_of_calculus.indices
        self.add_indices(bound_names(tokens))
        if not any(token.text in ("convex", "strongly convex", "smooth") for token in tokens):
            self._survey_alone(tokens)
        waiting: list[str] = []
        for clause in split(tokens, "COMMA", "AND"):
            waiting += [token.text for token in clause if token.kind == "NAME"][:1]
            if any(token.kind == "QUALITY" or token.text == "in" for token in clause):
                self.declared.update(waiting if sum(t.kind == "NAME" for t in clause) == 1 else waiting[:-1])
            if len(clause) > 1:
                waiting = []

    def add_indices(self, names: Iterable[str]) -> None:
        """A name with an index under it is indexed, and a letter under an indexed name is an index."""
        self.indices.update(names)
        count = -1
        while count < (count := len(self.indexed) + len(self.indices)):
            for core, letters in self.subscripts:
                if core in self.indexed or letters & self.indices or self.bases.has_key(core):
                    self.indexed.add(core)
                    self.indices |= letters

    def is_index(self, name: str) -> bool:
        return name in self.indices

    def _survey_alone(self, level: Sequence[Token]) -> None:
        is_read = self.survey_of_calculus is not None and "declaration" in self.survey_of_calculus.operators
        for at, token in enumerate(level):
            before = level[at - 1].kind if at else ""
            if token.kind == "NAME" and before != "SUB":
                after, script = _past_scripts(level, at), _subscript_after(level, at)
                is_primed = any(t.kind == "PRIME" for t in level[at:after])
                if not is_primed and (after >= len(level) or not level[after].is_bracket("()", "[]")):
                    self.standing_alone.add(
                        key(f"{token.text}_{subscript_text(script)}" if script else token.text)
                    )
            elif before != "SUB" and (is_read or (before != "OPERATOR" and not token.is_bracket("‖‖"))):
                self._survey_alone(token.inner)

    def is_indexed(self, name: str) -> bool:
        return name in self.bases or core_key(name) in self.indexed

    def has_arity(self, name: str, count: int) -> bool:
        return (core_key(name), count) in self.arities

    def is_scalar(self, name: str) -> bool:
        return name in self.symbols or key(name) in self.standing_alone

    def is_surely_scalar(self, name: str) -> bool:
        """Unlike `is_scalar`, it does not count a name that was itself only taken for a factor."""
        is_given = name in self.symbols and all(key(x.name) != key(name) for x in self.new)
        return is_given or key(name) in self.standing_alone or self.is_index(name)

    def symbol(self, name: str, is_latex: bool) -> Symbol:
        if self.symbols.find(name, is_latex) is None:
            base = self.bases.find(name, is_latex)
            self._introduce(self.symbols, _real(name, apart=base is not None and base.label == _real(name)))
        return self.symbols.find(name, is_latex)

    def base(self, name: str, is_latex: bool) -> IndexedBase:
        if self.bases.find(name, is_latex) is None:
            if earlier := self.unindexed.get(key(name)):
                raise InputError(
                    f"{name} is indexed here, but {earlier} was read as a name. Write it with [ ]."
                )
            self._introduce(self.bases, IndexedBase(_real(name, apart=self.is_scalar(name))))
        return self.bases.find(name, is_latex)

    def _introduce(self, table: Table, variable: Symbol | IndexedBase) -> None:
        table.add(variable)
        self.new.append(variable)


def _letters(script: Token) -> frozenset[str]:
    """The names in a subscript that may be indices. Three letters in a row are a word."""
    is_word = len(script.contents) > 2 and all(token.kind == "NAME" for token in script.contents)
    return frozenset(
        name for name in script.names if script.kind == "INDEX" or (is_letter(name) and not is_word)
    )


def _arity(script: Token) -> int:
    """How many indices it surely holds. `ij`, `i0`, `1j` and `01` are two, but `2j` may be a product."""
    tokens = script.contents
    if not all(token.kind in ("NAME", "DIGIT") for token in tokens):
        return len(split(tokens, "COMMA"))
    shape = "".join("n" if token.kind == "NAME" else token.text for token in tokens)
    return len(tokens) if re.match(r"0|1n|.*n.", shape) and "." not in shape else 1


def _past_scripts(level: Sequence[Token], at: int) -> int:
    """Where the primes, the subscript and the exponent of the token at `at` end."""
    after = at + 1
    while after < min(len(level), at + 8) and level[after].kind in ("SUB", "SUP", "POWER", "PRIME"):
        after += 1 if level[after].kind == "PRIME" else 2
    return after


def _subscript_after(level: Sequence[Token], at: int) -> Token | None:
    if level[at].kind not in ("NAME", "BRACES") or (at and level[at - 1].kind in ("SUB", "SUP")):
        return None
    scripts = level[at + 1 : _past_scripts(level, at)]
    for sign, script in zip(scripts, scripts[1:], strict=False):
        if sign.kind in ("SUB", "POWER"):  # In plain text, the k of `x**n_k` belongs to n.
            return script if sign.kind == "SUB" else None
    return None


def _real(name: str, apart: bool = False) -> Symbol:
    """SymPy would take the `n` beside `n[i]` for the base's own label, unless a flag sets one apart."""
    return Symbol(name, real=True, **({"namesake": True} if apart else {}))


def subscript_text(argument: Token) -> str:
    """A subscript as part of a name: `a` in `K_a`, `(n+1)` in `x_{n+1}`."""
    text = "".join(map(_spelling, argument.contents))
    is_word = text.replace("_", "").isalnum() or len(text) == 1
    return text if is_word else f"({text})"


def _spelling(token: Token) -> str:
    inner = "".join(map(_spelling, token.inner))
    if token.kind in ("GROUP", "SQUARE"):
        return token.text[0] + inner + token.text[-1]
    if token.kind == "BRACES":
        return inner if inner.isalnum() else f"({inner})"
    return token.text + inner


def index_of(condition: Sequence[Token]) -> Token | None:
    """The index in what stands under a sum: the `i` of `i=1`, of `i \\ne k` and of `1 \\le i \\le n`."""
    flat = [t for token in condition for t in (token.inner if token.kind == "BRACES" else [token])]
    sides = split(split(flat, "COMMA", "OTHER", "ROW")[0], "REL")
    is_chain = len(sides) == 3 and not any(token.text == ".." for token in flat)
    side = sides[is_chain]
    return side[0] if side and side[0].kind == "NAME" else None


def bound_names(tokens: Sequence[Token]) -> set[str]:
    found: list[Token | None] = []
    for level in (tokens, *(token.inner for token in walk(tokens))):
        for at, token in enumerate(level[:-1]):
            if token.text in (*BINDERS, r"\bigcup", r"\bigcap") and token.kind != "NAME":
                scripts = level[at + 1 : at + 5]
                pairs = zip(scripts[::2], scripts[1::2], strict=False)
                found += [index_of(script.contents) for sign, script in pairs if sign.kind == "SUB"][:1]
            elif token.text in ("Sum", "sum", "Product", "prod", "sup", "maximum", "minimum"):
                limits = split(level[at + 1].inner, "COMMA")[1:]
                found += [index_of(limit[0].inner) for limit in limits if len(limit) == 1]
                found += [limit[0] for limit in limits if limit[1:] and limit[1].text == "in"]
    quantifiers = (tokens[at + 1 :] for at, token in enumerate(tokens) if token.kind == "FORALL")
    return {token.text for token in found if token}.union(*(quantified(after)[0] for after in quantifiers))


def quantified(after: Sequence[Token]) -> tuple[list[str], list[Token], Sequence[Token]]:
    """From what follows `for all`: the names, their ranges, and any further statements."""
    tokens = [
        replace(t, kind="COMMA")
        if t.text in ("with", "and")
        else replace(t, kind="REL")
        if t.text == "in"
        else t
        for t in after
    ]
    names: list[str] = []
    used, is_open = 0, True
    for run in split(tokens, "COMMA"):
        mentions = any(token.names & set(names) for token in run)
        if (
            not run
            or any(t.kind == "FORALL" for t in run)
            or not (is_open or mentions or run[1:2] and run[1].text == "in")
        ):
            break
        index = index_of([token for token in run if token.kind != "QUALITY"])
        names += [index.text] if index and index.text not in names and (is_open or not mentions) else []
        used, is_open = used + len(run) + 1, len(run) == 1
    return names, tokens[: max(used - 1, 0)], after[used:]
