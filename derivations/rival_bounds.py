"""Five information-theoretic bounds on the generalization error, side by side on one model.

The model is the mean of two bits, under the absolute error, which lies in [0, 1]. The bounds take `I(S; W)`,
each `I(S_i; W)`, and three informations on a supersample: `Z` holds two candidates for each sample, and the
fair bits `U` choose among them. No formula here is a quotation.
"""

from sympy import Rational, Symbol, sqrt, symbols

import symbounds as sb

paper = sb.Paper("Rival bounds on one model", source="our own worked example")

n, i = symbols("n i", integer=True, positive=True)
p = Symbol("p", real=True)

NAMES = {
    "dataset": "I(S; W)",
    "sample": "I(S_i; W)",
    "cmi": "I(U; W | Z)",
    "individual_cmi": "I(U_i; W | Z)",
    "icimi": "I(U_i; W | Z_i)",
}


def mean_of_bits(chance: Rational | Symbol) -> sb.Centralized:
    bits = sb.Discrete("S", over={i: 2}, law={0: 1 - chance, 1: chance})
    return sb.Centralized(bits, algorithm=lambda data: data.mean(), loss=lambda s, w: abs(s - w))


# Any algorithm, with a loss in [0, 1].
unit = sb.AnyProblem({i: n}, loss=(0, 1))
textbook = sqrt(unit.information(kind="dataset") / (2 * n))
paper.claim(
    "dataset.theorem", unit.prove(abs(unit.gen()) <= textbook), source="our statement of a known result"
)

# Fair bits. The two samples are alike, so an information about one of them has no index.
fair = mean_of_bits(Rational(1, 2))
gen = fair.gen()
information = {kind: fair.information(kind=kind) for kind in NAMES}
upper = {kind: fair.bounds(kind=kind)[1] for kind in NAMES}

paper.claim("gen", derived=gen, printed="1/4")
for kind, share in zip(NAMES, ("3/2", "1/2", "7/8", "3/8", "1/4"), strict=True):
    paper.claim(f"{kind}.information", derived=information[kind], printed=f"({share})*log(2)")
    paper.claim(f"{kind}.holds", derived=gen, relation="<", printed=upper[kind])

for name, smaller, larger, why in (
    ("sample_dataset", 2 * information["sample"], information["dataset"], "The samples are independent."),
    ("cmi_dataset", information["cmi"], information["dataset"], "I(S; W) is I(Z; W) + I(U; W | Z)."),
    ("individual_cmi", 2 * information["individual_cmi"], information["cmi"], "The bits are independent."),
    ("icimi_individual", information["icimi"], information["individual_cmi"], "U_i is independent of Z."),
    ("icimi_sample", information["icimi"], information["sample"], "I(S_i; W) is I(Z_i, U_i; W)."),
):
    paper.claim(f"order.{name}", derived=smaller, relation="<", printed=larger, note=why)

for tighter, looser in (("sample", "dataset"), ("icimi", "individual_cmi"), ("individual_cmi", "cmi")):
    paper.claim(f"tighter.{tighter}", derived=upper[tighter], relation="<", printed=upper[looser])
paper.claim(
    "tighter.textbook",
    derived=upper["cmi"],
    relation="<",
    printed=information["cmi"].map(lambda value: sqrt(2 * value / 2)),
    note="The exact tails of the difference of losses beat sqrt(2 I / n).",
)


def compared() -> object:
    biased = mean_of_bits(p)
    curves = {f"from {name}": biased.bounds(kind=kind)[1] for kind, name in NAMES.items()}
    grid = [step / 20 for step in range(21)]
    return sb.plot({**curves, "gen": biased.gen()}, against=p, values=grid, ylabel="generalization error")


paper.figure(
    compared, "The five upper bounds and gen, for the mean of two bits that are 1 with probability p."
)
