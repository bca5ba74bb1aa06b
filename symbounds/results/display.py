"""How results show themselves, as text or as a number. Both live a layer up, so they are imported late."""

from sympy import Expr


def as_text(thing: object) -> str:
    from symbounds.notation.write.text import text

    return text(thing)


class Displayed:
    def __repr__(self) -> str:
        return as_text(self)

    def _repr_latex_(self) -> str:
        from symbounds.notation.write.latex import notebook

        return notebook(self)


def as_float(constant: Expr) -> float:
    """In ball arithmetic: SymPy's `evalf` stops a long sum at its first tiny term."""
    if constant.is_Number:
        return float(constant)
    from symbounds.numeric.arrays.precise import digits

    return float(digits(constant, {}, 20))
