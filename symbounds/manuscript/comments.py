"""What the `% symbounds:` comments of a manuscript have said so far."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from copy import copy
from typing import NamedTuple

from symbounds.convert.build import as_term
from symbounds.errors import InputError, SymboundsError
from symbounds.manuscript.source import Directive
from symbounds.notation.names import core_key
from symbounds.notation.read.scope import Latex, Scope
from symbounds.notation.read.tokens.brackets import tokenize
from symbounds.notation.read.tokens.source import Source, walk
from symbounds.statements.terms import Term

_BASE = re.compile(r"(?:(?:is|are|in|to)\s+)*(?:base|_)?[\s=-]*(2|10|e)\.?")
_JOINED = re.compile(r"(?<![a-zA-Z_])(?!ln|oo|mu|nu|pi|xi)[a-zA-Z]{2}(?![a-zA-Z])")
_LOG = re.compile(r"log(?![_\d])")
_VERBS = "check ASSUMPTIONS using LABELS, given, assume ASSUMPTIONS, let NAME = VALUE, log base 2, or forget"


class _Filed(NamedTuple):
    """A standing comment. `own` are the names that a definition has on its left."""

    place: int
    comment: Directive
    mentions: set[object]
    own: set[object]
    log_base: int | None


class Comments:
    """Each `assume` and `let` is filed under its names, so that a step reads only those that bear on it."""

    def __init__(self) -> None:
        self.log_base: int | None = None
        self.unread: Directive | None = None  # A comment that could not be read, and may have mattered.
        self.untaken: list[tuple[str, set[object] | None]] = []  # the place and names of such a display
        self._filed: dict[object, dict[str, _Filed]] = {}
        self._redefined: dict[object, int] = {}  # the place of each name's last change of meaning
        self._obeyed: list[Directive] = []  # A copy shares it, as it does what is filed.
        self._ignored: set[str | None] = set()

    @property
    def state(self) -> Hashable:
        """The same for as long as the comments say the same."""
        return id(self._obeyed), len(self._obeyed), self.log_base, frozenset(self._ignored)

    def without(self, display: str) -> Comments:
        """The same, but for what that display was taken to assume."""
        fewer = copy(self)
        fewer._ignored = {*self._ignored, display}
        return fewer

    def obey(self, comment: Directive) -> None:
        try:
            self._obey(comment)
        except SymboundsError:
            if self.unread is None or self.unread.verb in ("assume", "let"):
                self.unread = comment
            raise

    def _obey(self, comment: Directive) -> None:
        self._obeyed.append(comment)
        if comment.verb == "forget" and not comment.text:
            self._filed.clear()
            self.untaken.clear()
            self._redefined.clear()
        elif comment.verb in ("log", "logs") and (base := _BASE.fullmatch(comment.text)):
            self.log_base = None if base[1] == "e" else int(base[1])
        elif comment.verb in ("assume", "let") and comment.text:
            self.scope([comment], [], alone=True)
            self._file(comment)
        else:
            raise InputError(f"This comment is not understood. After `% symbounds:` comes {_VERBS}.")

    def _file(self, comment: Directive) -> None:
        """The same head, or the same assumption, replaces the earlier one."""
        texts = _definition(comment) if comment.verb == "let" else [comment.text]
        head = texts[0].partition("(")[0] if comment.verb == "let" else texts[0]
        own = letters(texts[0]) if comment.verb == "let" else set()
        filed = _Filed(len(self._obeyed), comment, letters(*texts), own, self.log_base)
        for name in letters(head):
            earlier = self._filed.setdefault(name, {}).get(head)
            if own and earlier and earlier.comment.text != comment.text:
                self._redefined[name] = filed.place
            self._filed[name][head] = filed
        # An assumption on a defined name bears on the names of its definition too.
        beside = [x for name in letters(head) for x in self._filed[name].values()] if own else [filed]
        for assumption in (x for x in beside if x.comment.verb == "assume"):
            definitions = self._about(assumption.mentions, ("let",))
            for name in set().union(*(x.mentions - x.own for x in definitions)):
                self._filed.setdefault(name, {})[assumption.comment.text] = assumption

    def _check_current(self, filed: _Filed) -> None:
        """A comment may speak of a name as it was defined then, or as it is now."""
        comment = filed.comment
        is_redefined = any(self._redefined.get(name, 0) > filed.place for name in filed.mentions - filed.own)
        if is_redefined or (filed.log_base != self.log_base and _LOG.search(comment.text)):
            change = "A name was defined anew" if is_redefined else "The base of logarithms was changed"
            raise InputError(
                f"{change} after the comment at {comment.file}:{comment.line}, which uses it. "
                "Repeat that comment below the change, or drop it with `forget`."
            )

    def scope(
        self,
        own: Sequence[Directive],
        texts: list[str],
        context: Sequence[str] = (),
        alone: bool = False,
        calculus: bool = True,
    ) -> tuple[Scope, list[Term]]:
        """A scope for `texts`, and what a display's `own` comments and the standing ones assume in it.

        The formulas of `context` only show which names are indexed, or are numbers and no functions.
        """
        for fault in filter(None, (comment.fault for comment in own)):
            raise InputError(fault)
        said = [text for c in own for text in (_definition(c) if c.verb == "let" else [c.text])]
        relevant = self._about(letters(*texts, *said))
        for filed in () if alone else relevant:
            self._check_current(filed)
        standing = [filed.comment for filed in relevant]
        comments = [*(c for c in standing if c.verb == "let" or not alone), *own]
        assumed = [comment.text for comment in comments if comment.verb != "let"]
        scope = Scope(texts, assumed, list(context), log_base=self.log_base, opaque=True, calculus=calculus)
        for comment in comments:
            if comment.verb == "let":
                scope.define(*_definition(comment))
        return scope, list(map(as_term, scope.assumed(assumed)))

    def assumptions(self, *texts: str) -> list[Directive]:
        """The standing ones that bear on the texts."""
        return [x.comment for x in self._about(letters(*texts)) if x.comment.verb == "assume"]

    def definitions(self, *texts: str) -> list[Directive]:
        """Those of the names in the texts, and of the names in those."""
        return [x.comment for x in self._about(letters(*texts), ("let",))]

    def _about(self, names: set[object], verbs: Sequence[str] = ("let", "assume")) -> list[_Filed]:
        """The comments that bear on the names, directly or through each other, in the file's order."""
        found: dict[int, _Filed] = {}
        waiting, seen = list(names), set(names)
        while waiting:
            for filed in self._filed.get(waiting.pop(), {}).values():
                is_ignored = filed.comment.verb == "assume" and filed.comment.display in self._ignored
                if filed.comment.verb in verbs and not is_ignored:
                    found[filed.place] = filed
                    waiting += filed.mentions - seen
                    seen |= filed.mentions
        return [found[place] for place in sorted(found)]


def _definition(comment: Directive) -> list[str]:
    sign = "(:=)" if comment.display else "(:?=|$)"
    name, sign, body = (part.strip() for part in re.split(sign, comment.text, maxsplit=1))
    if not (name and sign and body):
        raise InputError("A definition reads: % symbounds: let NAME = VALUE.")
    # Beside a manuscript, `nK` is a product, unless a `*` shows that the author is writing plain text.
    is_product = _JOINED.search(body) and not re.search(r"\*|[_^]\w\w", body)
    if comment.display:
        return [Latex(name), Latex(body)]
    return [name, Latex(body) if is_product or Source.of(body).is_latex else body]


def letters(*texts: str) -> set[object]:
    """The names in the texts, without their hats and subscripts. A text that cannot be read has none."""
    found: set[object] = set()
    for text in texts:
        with suppress(SymboundsError):
            tokens = walk(tokenize(Source.of(text)))
            found |= letters_of(token.text for token in tokens if token.kind in ("NAME", "OPERATOR"))
    return found


def letters_of(names: Iterable[str]) -> set[object]:
    return set(map(core_key, names))
