"""S. Yagli, A. Dytso and H. V. Poor, "Information-Theoretic Bounds on the Generalization Error and Privacy
Leakage in Federated Learning", SPAWC 2020, doi:10.1109/SPAWC48557.2020.9154277.

This file holds the paper's models and the formulas that it prints. Every verdict is computed.
"""

from sympy import IndexedBase, Sum, Symbol, symbols

import symbounds as sb

paper = sb.Paper(
    "Information-Theoretic Bounds on the Generalization Error and Privacy Leakage in Federated Learning"
)

K, T, Ka, d, n, k, i, t = symbols("K T K_a d n k i t", integer=True, positive=True)
sigma = Symbol("sigma", positive=True)
nu, lam = symbols("nu lam", real=True)
u = Symbol("u", nonnegative=True)
sizes = IndexedBase("n", integer=True, positive=True)
spreads = IndexedBase("sigma", positive=True)


def lower_tail(cgf: sb.Derivation) -> sb.Derivation:
    """The inverse dual of a proved envelope of the loss's lower tail."""
    return sb.inverse_dual(sb.envelope(cgf, lam, tail="lower"), lam, u)


def upper_tail(cgf: sb.Derivation) -> sb.Derivation:
    """The inverse dual of the CGF itself. No envelope of the upper tail gives less."""
    return sb.inverse_dual(sb.envelope(cgf, lam, tail="upper", psi=cgf), lam, u)


# Lemma 1: the cost of decoupling, for any pair of variables.
pair = sb.Decoupling()
paper.claim("lemma1.upper", pair.prove(pair.gap() <= pair.psi_minus_inverse(pair.information())))
paper.claim("lemma1.lower", pair.prove(-pair.psi_plus_inverse(pair.information()) <= pair.gap()))

# Theorems 1 and 2: any centralized problem, and any distributed one.
for name, over in (("theorem1", {i: n}), ("theorem2", {k: K, i: sizes[k]})):
    every = sb.AnyProblem(over)
    lower = every.average(every.psi_plus_inverse(every.information()))
    upper = every.average(every.psi_minus_inverse(every.information()))
    paper.claim(f"{name}.upper", every.prove(every.gen() <= upper))
    paper.claim(f"{name}.lower", every.prove(lower <= every.gen()), erratum=True)

# Theorem 3 does not say whether its information is given the active set, so both readings are judged.
every = sb.AnyProblem({t: T, k: K, i: sizes[k]}, active=Ka)
for reading, schedule in (("conditional", "revealed"), ("unconditional", "hidden")):
    lower = -every.average(every.psi_plus_inverse(every.information(schedule=schedule)))
    upper = every.average(every.psi_minus_inverse(every.information(schedule=schedule)))
    note = f"The paper does not say if the information is given the active set. Here it is {reading}."
    paper.claim(
        f"theorem3.{reading}",
        every.prove(lower <= every.gen(), every.gen() <= upper),
        erratum=reading == "unconditional",
        note=note,
    )

# Lemma 2: one learner takes the mean of n Gaussian samples.
centralized = sb.Centralized(
    sb.Gaussian("S", over={i: n}, mean=nu, variance=sigma**2, dim=d),
    algorithm=lambda data: data.mean(),
)
cgf = centralized.loss_cgf(lam)
paper.claim("lemma2.psi_plus", derived=upper_tail(cgf), relation="<=", printed="0", erratum=True)
paper.claim(
    "lemma2.psi_minus",
    derived=lower_tail(cgf),
    printed=r"2\sigma^{2}\sqrt{du}\left(1+\frac{1}{n}\right)",
)
paper.claim("lemma2.gen", derived=centralized.gen(), printed=r"\frac{2\sigma^{2}d}{n}")
paper.claim("lemma2.information", derived=centralized.information(), printed=r"\frac{d}{2}\log\frac{n}{n-1}")
paper.claim("lemma2.leakage", derived=centralized.leakage(), printed=r"\infty")

# Lemma 3 (Example 2): each user sends its mean, and the server weighs them by size. Here n is the total.
distributed = sb.Distributed(
    sb.Gaussian("S", over={k: K, i: sizes[k]}, mean=nu, variance=spreads[k] ** 2, dim=d),
    local=lambda data: data.mean(),
    fusion=lambda models: models.mean(weights=sizes[k]),
)
total = {"n": Sum(sizes[k], (k, 1, K))}
cgf, gen = distributed.loss_cgf(lam), distributed.gen()
paper.claim("lemma3.psi_plus", derived=upper_tail(cgf), relation="<=", printed="0", erratum=True)
paper.claim(
    "lemma3.psi_minus",
    derived=lower_tail(cgf),
    printed=r"2\sqrt{du}\left(\sum_{i=1}^{K}\frac{n_{i}\sigma_{i}^{2}}{n^{2}}+\sigma_{k}^{2}\right)",
    where=total,
)
paper.claim(
    "lemma3.gen",
    derived=gen,
    printed=r"\sum_{i=1}^{K}\frac{2dn_{i}\sigma_{i}^{2}}{n^{2}}",
    where=total,
)
paper.claim(
    "lemma3.information",
    derived=distributed.information(),
    printed=r"\frac{d}{2}\log\bigg{(}1+\frac{\sigma_{k}^{2}}"
    r"{\sum_{i=1}^{K}n_{i}\sigma_{i}^{2}-\sigma_{k}^{2}}\bigg{)}",
)
leakage = distributed.leakage()
paper.claim(
    "lemma3.leakage",
    derived=leakage,
    printed=r"\frac{d}{2}\log\bigg{(}1+\frac{\sigma_{k}^{2}}"
    r"{\sum_{i=1:i\neq k}^{K}n_{i}\sigma_{i}^{2}}\bigg{)}",
)

# Below Lemma 3: equal users, with n samples each.
equal = {sizes: n, spreads: sigma}
equal_gen, equal_leakage = gen.subs(equal), leakage.subs(equal)
paper.claim("equal_users.gen", derived=equal_gen, printed=r"\frac{2d\sigma^{2}}{Kn}")
paper.claim(
    "equal_users.leakage", derived=equal_leakage, printed=r"\frac{d}{2}\log\left(1+\frac{1}{n(K-1)}\right)"
)
paper.claim(
    "equal_users.no_loss",
    derived=equal_gen,
    printed=centralized.gen().subs({n: K * n}),
    note="In words: the same generalization error as one learner who has all the samples.",
)
paper.claim(
    "equal_users.leakage_increases",
    derived=equal_leakage.subs({K: K + 1}),
    relation=">",
    printed=equal_leakage,
    erratum=True,
    note="In words: one more user raises each user's leakage.",
)

# Lemma 4 (Example 3): K_a of the K users are active in each round, and keep a running mean.
federated = sb.Federated(
    sb.Gaussian("S", over={t: T, k: K, i: n}, mean=nu, variance=sigma**2, dim=d),
    active=Ka,
    start=0,
    local=lambda batch, previous: batch.mean() / t + (t - 1) / t * previous,
    fusion=lambda models, previous: models.mean(),
)
cgf = federated.loss_cgf(lam)
paper.claim("lemma4.psi_plus", derived=upper_tail(cgf), relation="<=", printed="0", erratum=True)
paper.claim(
    "lemma4.psi_minus",
    derived=lower_tail(cgf),
    printed=r"2\sqrt{d}\left(1+\frac{1}{tnK_{a}}\right)\sigma^{2}\sqrt{u}",
)
paper.claim("lemma4.gen", derived=federated.gen(), printed=r"\frac{2d\sigma^{2}}{tnK}", erratum=True)
paper.claim(
    "lemma4.information",
    derived=federated.information(),
    printed=r"\frac{d}{2}\log\left(1+\frac{1}{tnK_{a}-1}\right)",
)

# Figure 1: federated leakage, against distributed users who hold the same T n samples each.
hidden = federated.leakage()
pooled = equal_leakage.subs({n: T * n})
plotted = {K: 10, T: 1, n: 4}
paper.claim(
    "figure1.equal",
    derived=hidden.subs({Ka: K}),
    printed=pooled,
    note="In words: with every user active, the two leak the same.",
)
paper.claim(
    "figure1.less",
    derived=hidden.subs(plotted),
    relation="<",
    printed=pooled.subs(plotted),
    assume=[Ka < 10],
    erratum=True,
    note="In words: with fewer than all 10 users active, federated learning leaks less, in any dimension.",
)
paper.figure(
    lambda: sb.plot(
        {
            "federated, schedule hidden": hidden,
            "federated, schedule revealed": federated.leakage(schedule="revealed"),
            "distributed": pooled,
        },
        against=Ka,
        values=range(1, 11),
        at=[{**plotted, d: dimension} for dimension in (1, 100)],
        ylabel="leakage (nats)",
    ),
    "Leakage against the number of active users, for 10 users with 4 samples each and one round.",
)
