"""The lemmas of one round of local SGD: descent, the variance of the average, and drift.

`K` users start from the model `w`, and each takes `H` steps of size `eta` on noisy gradients of an `L`-smooth
loss. Each formula is our own statement of a known lemma, not a quotation.
"""

import symbounds as sb

paper = sb.Paper("One round of local SGD", source="our statement of a known lemma")

smooth = ["w vector", "F is L-smooth", "L > 0", "0 < eta <= 1/L"]

paper.claim("descent.exact", "F(w - eta*grad(F,w)) <= F(w) - eta/2*sqnorm(grad(F,w))", assume=smooth)
paper.claim(
    "descent.biased",
    "F(w - eta*v) <= F(w) - eta/2*sqnorm(grad(F,w)) + eta/2*sqnorm(grad(F,w) - v)",
    assume=[*smooth, "v vector"],
)
paper.claim(
    "descent.noisy",
    "E[F(w - eta*g)] <= F(w) - eta/2*sqnorm(grad(F,w)) + L*eta**2*sigma**2/2",
    assume=[*smooth, "g random vector", "E[g] = grad(F,w)", "E[sqnorm(g - grad(F,w))] <= sigma**2"],
)

# User k's gradient g[k] has the mean m[k].
noise = ["g[k] independent random vectors", "m[k] vectors", "E[g[k]] = m[k]", "K >= 1"]
noise += ["E[sqnorm(g[k] - m[k])] <= sigma**2"]

paper.claim("variance.split", "E[sqnorm(g)] = sqnorm(E[g]) + E[sqnorm(g - E[g])]", assume="g random vector")
paper.claim("variance.average", "E[sqnorm(Sum(g[k] - m[k], (k,1,K))/K)] <= sigma**2/K", assume=noise)
paper.claim(
    "variance.weighted",
    "E[sqnorm(Sum(p[k]*(g[k] - m[k]), (k,1,K)))] <= sigma**2*Sum(p[k]**2, (k,1,K))",
    assume=noise,
)

# One user's models are v[t], and at the end of the round user k's is u[k].
paper.claim(
    "drift.unrolled",
    "v[H] - v[0] = -eta*Sum(g[t], (t,0,H-1))",
    assume=["v[t], g[t] vectors", "v[t+1] = v[t] - eta*g[t]", "H >= 1"],
)
paper.claim(
    "drift.steps",
    "E[sqnorm(eta*Sum(g[t], (t,0,H-1)))] <= eta**2*H**2*G**2",
    assume=["g[t] random vectors", "E[sqnorm(g[t])] <= G**2", "H >= 1"],
)
paper.claim(
    "drift.spread",
    "Sum(sqnorm(u[k] - a), (k,1,K)) <= Sum(sqnorm(u[k] - w), (k,1,K))",
    assume=["u[k], a, w vectors", "a = Sum(u[k], (k,1,K))/K", "K >= 1"],
)
paper.claim(
    "drift.gradient",
    "sqnorm(Sum(grad(F[k],u[k]) - grad(F[k],w), (k,1,K))/K) <= L**2*Sum(sqnorm(u[k] - w), (k,1,K))/K",
    assume=["u[k], w vectors", "F[k] is L-smooth", "K >= 1"],
)
