"""The names of one call, and the one door by which text is read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from sympy import And, Basic, Contains, Expr, IndexedBase, Symbol
from sympy.core.function import UndefinedFunction
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom, BooleanFunction

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.values import exact
from symbounds.convert.build import Said, as_sympy, build, is_undefined, lost_needs
from symbounds.convert.inert import inert
from symbounds.errors import DomainError, InputError, LimitError, SymboundsError
from symbounds.notation.names import key
from symbounds.notation.read import matrices, statements, variables
from symbounds.notation.read.calculus.survey import Survey
from symbounds.notation.read.expressions import ExpressionReader
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.syntax import lone
from symbounds.notation.read.tokens.brackets import tokenize
from symbounds.notation.read.tokens.source import Latex, Source, Token, split
from symbounds.notation.read.vocabulary import Definition, Matrix, Vocabulary
from symbounds.results import Derivation, Verdict
from symbounds.results.comparison import Comparison
from symbounds.statements.terms import RELATIONS, Binder, Term, Variable
from symbounds.statements.text import show

__all__ = ["Latex", "Scope", "parse"]


def parse(text: str, *known: Any, log_base: Any = None) -> Basic:
    """Read a formula, in plain syntax or LaTeX, as SymPy. The text is never run as code.

    - `text`: the formula. It is LaTeX if it has a backslash, a brace or a dollar.
    - `known`: symbols, expressions or results. A name means their symbol of that name, else a new real one.
    - `log_base`: the base of a `log` that gives none. By default it is natural, as `ln` always is.

    Returns an expression or a relation, or an `And` for a chain such as `a < b < c`. Text that cannot be
    read, or has two readings, raises a `SymboundsError` that points at the place.

    >>> parse("2x/(1 + x^2)")
    2*x/(x**2 + 1)
    """
    if not isinstance(text, str):
        raise InputError(f"parse takes a string, but got {type(text).__name__}.")
    return Scope(text, *known, log_base=log_base).read(text)


class Scope:
    """What the names of one call mean. Give it all the call's arguments, then read each through it.

    - `conditions`: those of the results among the arguments.
    - `defined`: what the texts, as typed, need in order to be real and defined.
    - `results`: the results among the arguments.
    - `new`: the symbols and bases that the texts introduced.

    With `opaque`, a term that cannot be interpreted is kept as an unknown instead of an error.
    With `calculus`, expectations, informations, vectors and their declarations are read, to be judged.
    """

    def __init__(
        self, *things: Any, log_base: Any = None, opaque: bool = False, calculus: bool = False
    ) -> None:
        self.conditions: Conditions = ()
        self.results: list[Derivation] = []
        self._read: list[Term] = []
        self._assumed: Conditions = ()
        self._vocabulary = Vocabulary()
        self._vocabulary.survey_of_calculus = Survey() if calculus else None
        self._tokens: dict[Source, tuple[Token, ...]] = {}
        self._opaque = opaque
        self._log_base = None if log_base is None else exact(log_base)
        if self._log_base is not None and not (
            self._log_base.is_positive and (self._log_base - 1).is_nonzero
        ):
            raise InputError(f"The base of logarithms must be positive and not 1, but is {log_base}.")
        self.learn(*things)

    @property
    def new(self) -> tuple[Symbol | IndexedBase, ...]:
        return tuple(self._vocabulary.new)

    @property
    def defined(self) -> Conditions:
        return merge(*(lost_needs(term) for term in self._read if term.op != "forall"))

    @property
    def readings(self) -> dict[Variable, Term]:
        """For each name such as `x_n`, the element that may be meant instead."""
        return self._vocabulary.readings

    def learn(self, *things: Any) -> None:
        """Take in the names of more arguments."""
        if (survey := self._vocabulary.survey_of_calculus) is not None:
            for text in (x for x in _flattened(things) if isinstance(x, str)):
                with suppress(SymboundsError):
                    if Source.of(text) not in self._tokens:
                        survey.notice(tokenize(Source.of(text)), Source.of(text))
        for thing in things:
            if isinstance(thing, str):
                with suppress(SymboundsError):  # It may be no formula. If it is one, reading it will raise.
                    self._tokenized(Source.of(thing))
            elif isinstance(thing, Derivation):
                self.conditions = merge(self.conditions, thing.conditions)
                self.results += [] if any(thing is result for result in self.results) else [thing]
                self.learn(*thing.expressions())
            elif isinstance(thing, Comparison):
                self.learn(thing.left, thing.right)
            elif isinstance(thing, Verdict):
                self.learn(*thing.claim, *thing.conditions)
            elif isinstance(thing, UndefinedFunction):
                self._vocabulary.functions.add(thing)
            elif isinstance(thing, Basic):
                self._vocabulary.learn(thing)
            elif isinstance(thing, Mapping):
                self.learn(*thing.keys(), *thing.values())
            elif isinstance(thing, list | tuple | set | frozenset):
                self.learn(*thing)

    def read(self, text: str) -> Basic:
        """An expression or a statement, whichever the text is."""
        if not statements.is_statement(self._tokenized(Source.of(text))):
            return self.expression(text)
        stated = [_sympy(event) for event in self._statements(text)]
        return stated[0] if len(stated) == 1 else And(*stated)

    def term(self, x: Any) -> Term:
        if not isinstance(x, str):
            return inert(self.expression(x))
        return self._terms(x, lambda reader, tokens: [reader.expression(tokens, len(x))])[0]

    def expression(self, x: Any) -> Expr:
        if isinstance(x, str):
            return build(self.term(x))
        self.learn(x)
        value = x.value if isinstance(x, Derivation) else exact(x)
        if not isinstance(value, Expr):
            raise InputError(f"Expected an expression, but got {value}.")
        return value

    def claim(self, x: Any) -> list[Said]:
        """The relations that are claimed: several for a chain or a list."""
        if isinstance(x, bool) or type(x).__name__ in ("bool", "bool_"):
            raise InputError(
                f"The claim is the Python value {x}: == and != compare at once. Write Eq(a, b), or a string."
            )
        claims = self._open(x)
        if not claims:
            raise InputError("There is no claim to judge. Give a relation, such as log(1+x) <= x.")
        for claim in claims:
            while isinstance(claim, Binder):
                claim = claim.body
            if not (
                claim.op in RELATIONS
                if isinstance(claim, Term)
                else isinstance(claim, Relational | BooleanAtom)
            ):
                shown = show(claim) if isinstance(claim, Term) else claim
                raise InputError(f"A claim is an equation, an inequality or a chain of them, not {shown}.")
        return claims

    def provisos(self, claim: Any) -> list[Term]:
        """The relations of a claim that may be meant as its conditions, as in `x**2 >= x, x >= 1`."""
        tokens = self._tokenized(Source.of(claim)) if isinstance(claim, str) else ()
        first, *others = split(tokens, "COMMA")
        if not others or not statements.is_statement(first) or any(t.kind == "FORALL" for t in tokens):
            return []
        return self._terms(
            claim,
            lambda reader, whole: statements.read(
                reader, whole[len(split(whole, "COMMA")[0]) + 1 :], len(claim)
            ),
        )

    def assumptions(self, xs: Any) -> Conditions:
        """The same as `assumed`, as SymPy, with the conditions of any results among them."""
        items = list(_flattened(xs))
        brought = (item.conditions for item in items if isinstance(item, Derivation | Comparison))
        return merge(*brought, map(_sympy, self.assumed(items)))

    def assumed(self, xs: Any) -> list[Said]:
        """What a string, a relation or a list of those states. A result among them joins `results`."""
        items = list(_flattened(xs))
        self.learn(*items)
        for item in items:
            if isinstance(item, str):
                self._declare_constants(item)
        stated: list[Said] = []
        for item in items:
            if isinstance(item, bool):
                raise InputError(f"An assumption is the Python value {item}. Write Eq(a, b), or a string.")
            if item.strip() if isinstance(item, str) else not isinstance(item, Derivation):
                stated += self._open(item)
        self._assumed = merge(self._assumed, map(as_sympy, stated))
        return stated

    def symbol(self, x: Any) -> Symbol:
        """The symbol that `x` is or names. Naming `e` or `pi` makes it a variable."""
        if isinstance(x, str):
            for token in self._tokenized(Source.of(x)):
                self._declare(token.text)
        value = self.expression(x)
        if not isinstance(value, Symbol):
            raise InputError(f"Expected a symbol or its name, but got {value}.")
        return value

    def define(self, name: str, body: str) -> None:
        """Let `name` stand for `body`. It may take parameters, as `h(p)` and `w_i` do."""
        source = Source.of(body)
        self.learn(body)
        tokens = matrices.promoted(self._tokenized(source), source, self._vocabulary)
        head = Source.of(name)
        left = tokenize(head)
        reader = ExpressionReader(head, self._vocabulary)
        bracket = left[-1] if len(left) > 1 and left[-1].is_bracket("()") else None
        runs = [left[:-1], *split(bracket.inner, "COMMA")] if bracket else [left]
        names = [_defined_name(reader, run) for run in runs]
        if len(set(names)) < len(names):
            raise head.error(0, "The parameters of a definition need different names.")
        definition = Definition(names[0], tuple(names[1:]), source, tokens)
        self._try_out(definition)
        vocabulary, script = self._vocabulary, left[2] if len(left) == 3 and left[1].kind == "SUB" else None
        indices = tuple(token.text for token in script.contents if token.kind != "COMMA") if script else ()
        used = {name for token in tokens for name in token.names} - {*variables.CONSTANTS}
        if indices and used.issuperset(indices):
            vocabulary.families.replace(Definition(left[0].text, indices, source, tokens))
            vocabulary.add_indices(indices)
            return
        vocabulary.definitions.replace(definition)
        if script:
            sequence = key(left[0].text)
            vocabulary.entries[sequence] = (*vocabulary.entries.get(sequence, ()), definition)

    def define_matrix(self, name: str, value: Term) -> None:
        """Let `name` stand for a matrix."""
        self._vocabulary.matrices.replace(Matrix(name, value))
        self._vocabulary.matrix_names.add(name)

    def _try_out(self, definition: Definition) -> None:
        """Read the body once, so that a mistake in it is reported where it is made."""
        reader = self._reader(definition.source)
        trial = reader.vocabulary = self._vocabulary.copy()
        trial.definitions.replace(definition._replace(body=()))
        reader.local = {name: Variable(name, tag="parameter") for name in definition.parameters}
        with _bounded():
            reader.expression(definition.body, len(definition.source.text))

    def _tokenized(self, source: Source) -> tuple[Token, ...]:
        if source not in self._tokens:
            tokens, survey = tokenize(source), self._vocabulary.survey_of_calculus
            self._tokens[source] = tokens if survey is None else survey.promoted(tokens, source)
            self._vocabulary.survey(self._tokens[source])
        return self._tokens[source]

    def _reader(self, source: Source, is_judged: bool = False) -> Reader:
        base = None if self._log_base is None else inert(self._log_base)
        known = self.conditions + self._assumed
        return ExpressionReader(source, self._vocabulary, known, base, self._opaque, is_judged)

    def _terms(self, text: str, read: Callable[..., list[Term]], is_judged: bool = False) -> list[Term]:
        source = Source.of(text)
        tokens, reader = self._tokenized(source), self._reader(source, is_judged)
        if not tokens:
            raise source.error(0, "The text is empty.")
        with _bounded(), reader.at(0):
            terms = read(reader, matrices.promoted(tokens, source, self._vocabulary))
            if any(map(is_undefined, terms)):
                reason = "This is not defined: it divides by 0, or takes a function outside its real domain."
                raise source.error(reader.tally.undefined_at or 0, reason, DomainError)
        self._read += terms
        return terms

    def _statements(self, text: str, is_judged: bool = False) -> list[Term]:
        return self._terms(text, lambda reader, tokens: statements.read(reader, tokens, len(text)), is_judged)

    def _open(self, x: Any) -> list[Said]:
        if isinstance(x, str):
            return self._statements(x, is_judged=True)
        if isinstance(x, Comparison):
            self.learn(x)
            return self._open(x.relation)
        if isinstance(x, list | tuple | And):
            return [part for item in (x.args if isinstance(x, And) else x) for part in self._open(item)]
        if not isinstance(x, Relational | BooleanAtom | BooleanFunction | Contains):
            shown = x if isinstance(x, Basic) else type(x).__name__
            raise InputError(f"Expected a relation, such as x > 0, but got {shown}.")
        self.learn(x)
        if isinstance(x, Relational):
            return [x.func(exact(x.lhs), exact(x.rhs), evaluate=False)]
        return [exact(x)]

    def _declare_constants(self, assumption: str) -> None:
        """Nobody assumes `e > 0` of Euler's number: such an assumption declares a variable."""
        for clause in split(self._tokenized(Source.of(assumption)), "COMMA", "AND"):
            names = [name for token in clause for name in token.names]
            if len(names) == 1 and any(len(side) == 1 and side[0].names for side in split(clause, "REL")):
                self._declare(names[0])

    def _declare(self, name: str) -> None:
        if name in self._vocabulary.constants_used:
            raise InputError(
                f'{name} was read as the constant. To use it as a variable, assume "{name} real".'
            )
        self._vocabulary.declared.add(name)


def _sympy(said: Said) -> Basic:
    if isinstance(said, Binder):
        raise InputError(
            f"Only a claim that is judged, and its assumptions, may say `for all`: {show(said)}."
        )
    return as_sympy(said)


def _defined_name(reader: Reader, tokens: Sequence[Token]) -> str:
    end = len(reader.source.text)
    if len(tokens) == 1 and tokens[0].kind == "OPERATOR" and len(tokens[0].text) > 1:
        return tokens[0].text
    name = variables.plain_name(reader, lone(reader.side(tokens, end)))
    if name is None:
        raise reader.source.error(tokens[0].start, "Expected a name to define, such as c or h(p).")
    return name


def _flattened(things: Any) -> Iterator[Any]:
    if isinstance(things, Iterable) and not isinstance(things, str | bytes | Basic | Mapping):
        for thing in things:
            yield from _flattened(thing)
    elif things is not None:
        yield things


@contextmanager
def _bounded() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise LimitError("This formula is nested too deeply for SymPy.") from None
