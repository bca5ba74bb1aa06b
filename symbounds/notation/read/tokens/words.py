"""What each sign, word and LaTeX command is, as the kind and the standard spelling of its token."""

from __future__ import annotations

from symbounds.notation.names import LETTERS, MARK_OF
from symbounds.notation.read.functions import FUNCTIONS


def _table(kind: str, spellings: str) -> dict[str, tuple[str, str]]:
    """Commas part the meanings, and the first spelling of each is the standard one."""
    rows = [row.split() for row in spellings.split(", ")]
    return {word: (kind, row[0]) for row in rows for word in row}


def _each(kind: str, commands: str) -> dict[str, tuple[str, str]]:
    return {"\\" + command: (kind, command) for command in commands.split()}


SIGNS = {
    **_table("SIGN", "+, - − – ‐"),
    **_table("TIMES", r"* · ⋅ × ∗ \cdot \times \ast, / ÷ ∕ ⁄ \div \slash"),
    **_table("REL", r"= ==, != ≠ \ne \neq, < \lt, > \gt, in ∈ \in"),
    **_table("REL", r"<= ≤ ⩽ ≦ \le \leq \leqslant \leqq, >= ≥ ⩾ ≧ \ge \geq \geqslant \geqq"),
    **_table("OPEN", r"(, [ \lbrack, \{ \lbrace, ⌊ \lfloor, ⌈ \lceil, ⟨ \langle, {"),
    **_table("CLOSE", r"), ] \rbrack, \} \rbrace, ⌋ \rfloor, ⌉ \rceil, ⟩ \rangle, }"),
    **_table("BAR", r"| ∣ \vert, ‖ ∥ \| \Vert"),
    r"\lvert": ("OPEN", "|"),
    r"\rvert": ("CLOSE", "|"),
    r"\lVert": ("OPEN", "‖"),
    r"\rVert": ("CLOSE", "‖"),
    ",": ("COMMA", ","),
    **_table("PRIME", r"' ′ ’ \prime"),
    **_table("BANG", "!"),
    **_table("SUB", "_"),
    **_table("CONSTANT", r"oo ∞ \infty"),
    **_table("BIG", r"sum ∑ \sum, prod ∏ \prod"),
    **_table("SET", "Z ℤ, N ℕ, R ℝ"),
    **_table("DOTS", r"... … ⋯ \dots \ldots \cdots \dotsc \dotsb"),
    **_table("AND", r"and \land"),
    **_table("OR", r"or \lor"),
    **_table("FRAC", r"frac \frac \tfrac \dfrac \cfrac \nicefrac \sfrac, binom \binom \tbinom \dbinom"),
    **_table("OVER", r"frac \over, binom \choose"),
    **_table("ROW", r"\\ \cr"),
    **_table("MARK", r"star \star ⋆, dagger \dagger †"),
    "√": ("FUNCTION", "sqrt"),
    "∫": ("OPERATOR", "int"),
    "𝔼": ("OPERATOR", "E"),
    "ℙ": ("OPERATOR", "P"),
    r"\sqrt": ("SQRT", "sqrt"),
    **_each("NAME", " ".join(LETTERS)),
    **_each("FUNCTION", " ".join(name for name in FUNCTIONS if name not in (*LETTERS, "sqrt", "binom"))),
    **_each("OPERATOR", "Pr det dim deg gcd ker arg lg sup inf lim limsup liminf int iint iiint oint"),
    **_each("OPERATOR", "partial nabla argmin argmax"),
    **_each("FONT", " ".join(MARK_OF)),
    **_each("FONT", "mathrm mathit mathtt mathnormal text textrm textit textsf textup textnormal mbox"),
    **_each("FONT", "operatorname mathop texttt textsc"),
    **_each("SWITCH", "rm it bf cal sf"),
    **_each("STACK", "overset stackrel underset"),
    **_each("WRAP", "boxed substack mathrel mathbin mathord ensuremath smash"),
}
# The standard spellings that are words are not signs themselves.
SIGNS = {sign: meaning for sign, meaning in SIGNS.items() if not (sign.isascii() and sign.isalpha())}

QUALITY = (
    r"(?:(?:is|are)\s+(?:an?\s+)?|an?\s+(?=\w+\s+(?:integer|real)|integer))?"
    r"(?P<quality>(?:symmetric\s+(?:and\s+)?)?positive[\s-]+definite(?:\s+matri(?:x|ces))?"
    r"|(?:≻|\\succ)\s*0(?!\.\d)|integer|real|natural|positive|negative|non-?negative|non-?positive|non-?zero)"
    r"s?(?:\s+numbers?)?(?![A-Za-z0-9_])"
)

PLAIN_WORDS = {
    "and": ("AND", "and"),
    "or": ("OR", "or"),
    "in": ("REL", "in"),
    **_table("CONSTANT", "oo inf infinity Infinity"),
    **{w: ("OTHER", w) for w in ("for", "if", "else", "where", "when", "not", "is", "mod", "then", "all")},
}

# In LaTeX a run of letters is a product, but nobody means s*i*g*m*a or l*o*g.
LATEX_WORDS = {
    **{name: ("FUNCTION", name) for name in FUNCTIONS if len(name) > 2},
    **{name: ("NAME", name) for name in (*LETTERS, "lam", "eps") if len(name) > 2},
    **{word: PLAIN_WORDS[word] for word in ("and", "for", "where", "when", "then")},
}

# The space that a command typesets: 0 for none, 1 for a thin one, 2 for a wide one.
_UNSEEN = r"\! \displaystyle \textstyle \scriptstyle \limits \nolimits \nonumber \notag \allowbreak \relax"
_STRUTS = r"\mathstrut \strut \nobreak \sc \negthinspace"
_THIN = r"\, \: \; \> ~ \thinspace \medspace \thickspace \enspace"
SPACES = {
    **dict.fromkeys([*_UNSEEN.split(), *_STRUTS.split()], 0),
    **dict.fromkeys([*_THIN.split(), "\\ ", "\\"], 1),
    **dict.fromkeys([r"\quad", r"\qquad"], 2),
}
