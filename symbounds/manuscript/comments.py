"""What the `% symbounds:` comments of a manuscript have said so far."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from symbounds.convert.build import as_term
from symbounds.errors import InputError, SymboundsError
from symbounds.manuscript.source import Directive
from symbounds.notation.names import key, parts
from symbounds.notation.read.scope import Latex, Scope
from symbounds.notation.read.tokens.brackets import tokenize
from symbounds.notation.read.tokens.source import Source, walk
from symbounds.statements.terms import Term

_BASE = re.compile(r"(?:(?:is|are|in|to)\s+)*(?:base|_)?[\s=-]*(2|10|e)\.?")
_JOINED = re.compile(r"(?<![a-zA-Z_])(?!ln|oo|mu|nu|pi|xi)[a-zA-Z]{2}(?![a-zA-Z])")
_VERBS = "check, check ASSUMPTIONS, assume ASSUMPTIONS, let NAME = VALUE, log base 2, or forget"


class Comments:
    """Each `assume` and `let` is filed under its names, so that a step reads only those that bear on it."""

    def __init__(self) -> None:
        self.log_base: int | None = None
        self.unread: Directive | None = None  # A comment that could not be read, and may have mattered.
        self._filed: dict[object, dict[str, tuple[int, Directive, set[object]]]] = {}
        self._count = 0

    def obey(self, comment: Directive) -> None:
        try:
            self._obey(comment)
        except SymboundsError:
            if self.unread is None or self.unread.verb in ("assume", "let"):
                self.unread = comment
            raise

    def _obey(self, comment: Directive) -> None:
        if comment.verb == "forget" and not comment.text:
            self._filed.clear()
        elif comment.verb in ("log", "logs") and (base := _BASE.fullmatch(comment.text)):
            self.log_base = None if base[1] == "e" else int(base[1])
        elif comment.verb in ("assume", "let") and comment.text:
            self.scope([comment], [], alone=True)
            texts = _definition(comment) if comment.verb == "let" else [comment.text]
            self._count += 1
            head = texts[0].partition("(")[0] if comment.verb == "let" else texts[0]
            for name in letters(head):  # The same head, or the same assumption, replaces the earlier one.
                self._filed.setdefault(name, {})[head] = self._count, comment, letters(*texts)
        else:
            raise InputError(f"This comment is not understood. After `% symbounds:` comes {_VERBS}.")

    def scope(
        self, own: Sequence[Directive], texts: list[str], context: Sequence[str] = (), alone: bool = False
    ) -> tuple[Scope, list[Term]]:
        """A scope for `texts`, and what a display's `own` comments and the standing ones assume in it.

        The formulas of `context` only show which names are indexed, or are numbers and no functions.
        """
        for fault in filter(None, (comment.fault for comment in own)):
            raise InputError(fault)
        said = [text for c in own for text in (_definition(c) if c.verb == "let" else [c.text])]
        standing = self._about(letters(*texts, *said))
        comments = [*(c for c in standing if c.verb == "let" or not alone), *own]
        assumed = [comment.text for comment in comments if comment.verb != "let"]
        scope = Scope(texts, assumed, list(context), log_base=self.log_base, opaque=True)
        for comment in comments:
            if comment.verb == "let":
                scope.define(*_definition(comment))
        return scope, list(map(as_term, scope.assumed(assumed)))

    def _about(self, names: set[object]) -> list[Directive]:
        """The comments that bear on the names, directly or through each other, in the file's order."""
        found: dict[int, Directive] = {}
        waiting, seen = list(names), set(names)
        while waiting:
            for place, comment, mentions in self._filed.get(waiting.pop(), {}).values():
                found[place] = comment
                waiting += mentions - seen
                seen |= mentions
        return [found[place] for place in sorted(found)]


def _definition(comment: Directive) -> list[str]:
    name, sign, body = (part.strip() for part in re.split(r"(:?=|$)", comment.text, maxsplit=1))
    if not (name and sign and body):
        raise InputError("A definition reads: % symbounds: let NAME = VALUE.")
    # Beside a manuscript, `nK` is a product, unless a `*` shows that the author is writing plain text.
    is_product = _JOINED.search(body) and not re.search(r"\*|[_^]\w\w", body)
    kind = Latex if is_product or Source.of(body).is_latex else str
    return [name, kind(body)]


def letters(*texts: str) -> set[object]:
    """The names in the texts, without their hats and subscripts. A text that cannot be read has none."""
    found: set[object] = set()
    for text in texts:
        with suppress(SymboundsError):
            tokens = walk(tokenize(Source.of(text)))
            found |= letters_of(token.text for token in tokens if token.kind in ("NAME", "OPERATOR"))
    return found


def letters_of(names: Iterable[str]) -> set[object]:
    return {key(found.core if (found := parts(name)) else name) for name in names}
