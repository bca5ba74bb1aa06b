"""Plain text on a finite probability space, by Python's own parser and NumPy. It uses no code of ours."""

import ast
import re
from collections import defaultdict

import numpy as np

LATENT = 4
FUNCTIONS = {
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "max": np.maximum,
    "min": np.minimum,
}
OPERATORS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
DECLARATION = re.compile(r"random|vector|independent|iid|->|function of|convex|smooth")


class Undefined(Exception):
    pass


def tree(text):
    text = re.sub(r"(?<![<>=!])=(?!=)", "==", text)
    text = re.sub(r"\b([IH])\(([^()]*)\)", lambda m: f"{m[1]}({_groups(m[2])})", text)
    return ast.parse(text, mode="eval").body


def _groups(inside):
    own, _, given = inside.partition("|")
    return ", ".join(f"[{part}]" for part in (*own.split(";"), given))


class Model:
    """A value has a row for each outcome and a column for each coordinate. `draw` gives the new ones."""

    def __init__(self, chances, draw, function=None):
        self.chances, self.draw, self.function, self.values = np.array(chances, float), draw, function, {}

    def get(self, name):
        if name not in self.values:
            self.values[name] = np.array(self.draw(name), float) + np.zeros((len(self.chances), 1))
        return self.values[name]

    def classes(self, variables):
        found = defaultdict(list)
        for outcome in range(len(self.chances)):
            found[tuple(x for value in variables for x in value[outcome].round(9))].append(outcome)
        return list(found.values())

    def mean(self, x, given=()):
        found = np.zeros_like(x + np.zeros((len(self.chances), 1)))
        for members in self.classes(given):
            found[members] = self.chances[members] @ (x + 0 * found)[members] / self.chances[members].sum()
        return found

    def entropy(self, *groups):
        masses = [
            self.chances[members].sum() for members in self.classes([x for group in groups for x in group])
        ]
        return -sum(p * np.log(p) for p in masses)

    def information(self, a, b, c):
        return self.entropy(a, c) + self.entropy(b, c) - self.entropy(a, b, c) - self.entropy(c)

    def whole(self, node, local):
        return round(float(self.value(node, local).flat[0]))

    def group(self, nodes, local):
        found = []
        for node in nodes:
            if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
                first, last = (self.whole(end, local) for end in (node.slice.lower, node.slice.upper))
                found += [self.get(f"{node.value.id}[{k}]") for k in range(first, last + 1)]
            else:
                found.append(self.value(node, local))
        return found

    def averaged(self, node, local):
        is_given = isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr)
        return (
            (self.value(node.left, local), self.group([node.right], local))
            if is_given
            else (self.value(node, local), [])
        )

    def value(self, node, local):
        with np.errstate(all="ignore"):
            found = self._value(node, local) + np.zeros((len(self.chances), 1))
        if not np.isfinite(found).all():
            raise Undefined
        return found

    def _value(self, node, local):
        match node:
            case ast.Constant(number):
                return float(number)
            case ast.Name(name):
                return local[name] if name in local else self.get(name)
            case ast.UnaryOp(ast.USub(), inner):
                return -self.value(inner, local)
            case ast.BinOp(left, op, right):
                return OPERATORS[type(op)](self.value(left, local), self.value(right, local))
            case ast.Subscript(ast.Name("E"), inside):
                return self.mean(*self.averaged(inside, local))
            case ast.Subscript(ast.Name(name), index):
                return self.get(f"{name}[{self.whole(index, local)}]")
            case ast.Call(ast.Name(name), arguments):
                return self._called(name, arguments, local)
        raise SyntaxError(ast.unparse(node))

    def _called(self, name, arguments, local):
        if name == "Sum":
            index, first, last = arguments[1].elts
            span = range(self.whole(first, local), self.whole(last, local) + 1)
            return sum(self.value(arguments[0], {**local, index.id: k}) for k in span)
        if name in "IH":
            *own, given = (self.group(one.elts, local) for one in arguments)
            return self.information(own[0], own[-1], given)
        if name == "P":
            return self.mean(1.0 * self.holds(arguments[0], local, 1e-11))
        if name == "Var":
            x, given = self.averaged(arguments[0], local)
            return self.mean((x - self.mean(x, given)) ** 2, given)
        xs = [self.value(x, local) for x in arguments[name == "grad" :]]
        if name == "Cov":
            return self.mean(xs[0] * xs[1]) - self.mean(xs[0]) * self.mean(xs[1])
        if name in ("dot", "sqnorm", "norm"):
            return (xs[0] * xs[-1]).sum(1, keepdims=True) ** (0.5 if name == "norm" else 1)
        if name in ("F", "grad"):
            (a, b, c), x = self.function, xs[0]
            return (
                a * x + b + c * np.tanh(x)
                if name == "grad"
                else (a * x * x / 2 + b * x + c * np.log(np.cosh(x))).sum(1, keepdims=True)
            )
        return FUNCTIONS[name](np.where(abs(xs[0]) < 1e-13, 0, xs[0]), *xs[1:])

    def holds(self, node, local, slack):
        """At each outcome. A strict relation must hold by more than the slack, and any other within it."""
        if isinstance(node, ast.BoolOp):
            parts = [self.holds(x, local, slack) for x in node.values]
            return np.any(parts, 0) if isinstance(node.op, ast.Or) else np.all(parts, 0)
        sides, found = [self.value(x, local) for x in (node.left, *node.comparators)], True
        for a, op, b in zip(sides, node.ops, sides[1:], strict=False):
            gap, error = (
                (b - a if isinstance(op, ast.Lt | ast.LtE) else a - b),
                slack * (1e-3 + abs(a) + abs(b)),
            )
            found &= (
                abs(gap) <= abs(error)
                if isinstance(op, ast.Eq)
                else gap > error
                if isinstance(op, ast.Lt | ast.Gt)
                else gap >= -abs(error)
            )
        return found.all(1, keepdims=True)

    def meets(self, assumption, indices):
        """An assumption with the index i is about each of these."""
        if DECLARATION.search(assumption):
            return self._is_so(assumption, indices)
        return all(
            self.holds(tree(assumption), {"i": k}, 1e-10).all()
            for k in (indices if "[i]" in assumption else [0])
        )

    def _is_so(self, said, indices):
        def listed(text):
            names = [
                x.replace("[i]", f"[{k}]") for x in text.split(",") for k in (indices if "[i]" in x else [0])
            ]
            return [self.get(name.strip()) for name in names if name.strip()]

        if match := re.fullmatch(r"F (?:is (\w+)-)?(smooth|strongly convex|convex)", said):
            (a, _, c), modulus = self.function, self.get(match[1]).item(0) if match[1] else 0
            return (
                (np.maximum(abs(a), abs(a + c)) <= modulus + 1e-12).all()
                if match[2] == "smooth"
                else (np.minimum(a, a + c) >= modulus - 1e-12).all() and (modulus > 0 or not match[1])
            )
        if "->" in said:
            links = [listed(x) for x in said.split("->")]
            return all(
                self.information(sum(links[:k], []), links[k + 1], links[k]) < 1e-10
                for k in range(1, len(links) - 1)
            )
        if "function of" in said:
            own, given = map(listed, said.split("function of"))
            return self.information(own, own, given) < 1e-10
        if match := re.fullmatch(r"(.*) (independent|iid)(?: given (.*))?", said):
            own, given = listed(match[1]), listed(match[3] or "")
            laws = [[self.mean(np.sin(k * x + 1)).item(0) for k in (1, 2.3, 3.7)] for x in own]
            is_alike = match[2] != "iid" or np.allclose(laws, laws[:1], rtol=0, atol=1e-12)
            return is_alike and all(
                self.information(own[:k], own[k : k + 1], given) < 1e-10 for k in range(1, len(own))
            )
        return True


def declared(words, texts):
    """The names before these words in a declaration."""
    said = (re.split(DECLARATION, text) for text in texts if re.search(words, text))
    return {
        name
        for parts in said
        for part in parts[: None if "->" in words else 1]
        for name in re.findall(r"(\w+)(?:\[i\])?", part)
    }


def random_model(claim, assumptions, chance):
    """Each random name reads a few independent bits, or an earlier name. Many meet the assumptions."""
    random = {x for x in declared("random|independent|iid|->|function of", assumptions) if x != "s"}
    random |= {
        x
        for inside in re.findall(r"\b[IH]\(([^()]*)\)", " ".join([claim, *assumptions]))
        for x in re.findall("[A-Z]", inside)
    }
    vectors, dimension = declared("vector", assumptions), chance.integers(1, 3)
    bits = np.indices((2,) * LATENT).reshape(LATENT, -1)
    biases = chance.choice([0.5, 0.5, 0.25, 0.1, 0.8], size=chance.choice([1, LATENT])) + np.zeros(LATENT)
    chances = np.where(bits.T, biases, 1 - biases).prod(1)
    style, drawn, tables = chance.integers(4), [], {}
    pool = [[0, 0.25, 0.5, 1], [0.5, 1, 2, 3], [-2, -1, 0, 0.5, 1, 3]][chance.integers(3)]
    centred = chance.random() < 0.5 and any(re.search(r"\] = 0", x) for x in assumptions)

    def draw(name):
        base, size = name.split("[")[0], dimension if name.split("[")[0] in vectors else 1
        if name == "n":
            return chance.choice([0, 1, 2, 2, 3, 3])
        if base == "p" and base != name:
            weights = tables.setdefault("p", chance.integers(0, 4, 9) + 0.0)
            return weights[int(name[2:-1]) % 9] / (weights[1 : int(model.get("n").item(0)) + 1].sum() or 1)
        if base not in random:
            return chance.choice(
                pool if base in vectors or base != name else [-1, 0, 0.1, 0.25, 0.5, 1, 1, 2, 3, 9], size
            )
        table = chance.choice(pool, (4, size))
        own = bits[len(drawn) % LATENT]
        if style == 0:
            value = (tables.setdefault(size, table) if chance.random() < 0.8 else table)[own]
        elif style == 1 and drawn:
            value = table[2 * (drawn[-1][:, 0] > drawn[-1][:, 0].min()) + own * chance.integers(2)]
        else:
            value = table[
                2 * bits[chance.integers(LATENT)] * chance.integers(2)
                + (own ^ bits[chance.integers(LATENT)] * (style == 3))
            ]
        drawn.append(value - centred * (chances @ value))
        return drawn[-1]

    function = [
        chance.choice(options, dimension)
        for options in ([0, 0.25, 0.5, 1, -1], [0, 1, -1], [0, 0, 0.5, -0.25])
    ]
    model = Model(chances, draw, function if vectors else [x[:1] for x in function])
    return model


def model_of(verdict):
    """A counterexample, as it is reported."""
    point = {str(name): value for name, value in verdict.counterexample.items()}
    random = {x.name for x in verdict.statement.names if x.random}
    chances = verdict.probabilities or [1]

    def draw(name):
        return np.array(point[name], float).reshape(len(chances) if name.split("[")[0] in random else 1, -1)

    function = None
    if "F" in point:
        xs, value = point["F"].variables, point["F"].expr
        function = [
            np.array([float(value.diff(x, k).subs(dict.fromkeys(xs, 0))) for x in xs]) for k in (2, 1, 3)
        ]
    indices = sorted({int(k) for name in point for k in re.findall(r"\[(-?\d+)\]", name)})
    return Model(chances, draw, function), indices
