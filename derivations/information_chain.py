"""From the individual-sample bound on the generalization error to the whole-sample and conditional ones.

The samples `Z_i` are independent, `W` is the learned model, and the loss is `sigma`-sub-Gaussian. `g_i` is
sample i's share of the generalization error. In the conditional setting `Y` holds two
candidates for each sample, and the fair bits `U_i` choose among them. Each formula is our own statement of a
known step, not a quotation.
"""

import symbounds as sb

paper = sb.Paper("From one sample to the whole sample", source="our statement of a known step")

size = ["n >= 1", "sigma > 0"]
independent = ["Z[i] independent", "n >= 1"]
mean_root = "Sum(sqrt(2*sigma**2*I(Z[i];W)), (i,1,n))/n"

# One sample. Donsker and Varadhan's formula gives the assumption, and its best lambda the bound.
paper.claim(
    "sample.optimum",
    "inf(I(Z;W)/lam + lam*sigma**2/2, lam > 0) = sqrt(2*sigma**2*I(Z;W))",
    assume=["I(Z;W) > 0", "sigma > 0"],
)
paper.claim(
    "sample.bound",
    "g <= sqrt(2*sigma**2*I(Z;W))",
    assume=["lam*g <= I(Z;W) + lam**2*sigma**2/2 for all lam", "sigma > 0"],
)
paper.claim(
    "sample.mean",
    f"Sum(g[i], (i,1,n))/n <= {mean_root}",
    assume=["g[i] <= sqrt(2*sigma**2*I(Z[i];W))", *size],
)

# The whole sample.
paper.claim("whole.chain_rule", "I(Z[1:n];W) = Sum(I(Z[i];W|Z[1:i-1]), (i,1,n))", assume="n >= 1")
paper.claim("whole.conditioning", "I(Z[i];W) <= I(Z[i];W|Z[1:i-1])", assume=["Z[i] independent", "i >= 1"])
paper.claim("whole.information", "Sum(I(Z[i];W), (i,1,n)) <= I(Z[1:n];W)", assume=independent)
paper.claim("whole.jensen", f"{mean_root} <= sqrt(2*sigma**2*Sum(I(Z[i];W), (i,1,n))/n)", assume=size)
paper.claim("whole.bound", f"{mean_root} <= sqrt(2*sigma**2*I(Z[1:n];W)/n)", assume=[*independent, *size])
paper.claim("whole.processing", "I(S;V) <= I(S;W)", assume="S -> W -> V")

# Given the candidates. The sample S is made of them and the bits, and W sees only S.
chosen = ["S function of Y, U", "Y, U -> S -> W"]
paper.claim("conditional.split", "I(S;W) = I(Y;W) + I(U;W|Y)", assume=chosen)
paper.claim("conditional.smaller", "I(U;W|Y) <= I(S;W)", assume=chosen)
paper.claim(
    "conditional.information",
    "Sum(I(U[i];W|Y), (i,1,n)) <= I(U[1:n];W|Y)",
    assume=["U[i] independent given Y", "n >= 1"],
)
paper.claim(
    "conditional.bound",
    "Sum(sqrt(2*I(U[i];W|Y)), (i,1,n))/n <= sqrt(2*I(U[1:n];W|Y)/n)",
    assume=["U[i] independent given Y", "n >= 1"],
)
paper.claim("conditional.bits", "I(U[1:n];W|Y) <= n*log(2)", assume=["H(U[i]) <= log(2)", "n >= 1"])
