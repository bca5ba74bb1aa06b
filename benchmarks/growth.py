"""What ten times the rounds, steps or composed mechanisms cost."""

from sympy import Rational, symbols
from users import seconds

import symbounds as sb

m, k, i, t = symbols("m k i t", integer=True, positive=True)
eta = symbols("eta", positive=True)


def fedavg(rounds, keep):
    noise = sb.Gaussian("N", over={t: rounds})
    return sb.Federated(
        sb.Gaussian("S", over={t: rounds, k: 10, i: 4}),
        active=3,
        local=lambda batch, previous: keep * previous + batch.mean() / 2,
        fusion=lambda models, previous: models.mean() + noise[t] / 10,
    )


def revealed_leakage(rounds):
    return fedavg(rounds, Rational(1, 2)).leakage(schedule="revealed").estimate()


def equal_rounds(rounds):
    return float(fedavg(rounds, 1).leakage(schedule="revealed"))


def momentum(steps):
    def algorithm(data):
        w = speed = 0
        for _ in range(steps):
            speed = speed / 2 + w - data.mean()
            w -= speed / 10
        return w

    return sb.Centralized(sb.Gaussian("X", over={i: m}), algorithm).gen()


def noisy_descent(steps):
    noise = sb.Gaussian("N", over={t: steps})

    def algorithm(data):
        w = 0
        for step in range(1, steps + 1):
            w += noise[step] - (w - data.mean()) / 10
        return w

    return sb.Centralized(sb.Gaussian("X", over={i: m}), algorithm).leakage()


def composed(count):
    first, *others = (sb.Privacy.laplace(10 + j) for j in range(count))
    return float(first.compose(*others).epsilon(1e-5))


def main():
    for name, work, small in (
        ("rounds of FedAvg, revealed leakage", revealed_leakage, 5),
        ("rounds that weigh alike, revealed leakage", equal_rounds, 20),
        ("momentum steps in a Python loop", momentum, 20),
        ("noisy steps in a Python loop", noisy_descent, 20),
        ("different mechanisms composed", composed, 30),
    ):
        work(3)
        first, second = seconds(work, small), seconds(work, 10 * small)
        print(f"{name}: {first:.2f} s at {small}, {second:.2f} s at {10 * small}: {second / first:.1f} times")


if __name__ == "__main__":
    main()
