"""Text that a careless reader takes for something else. `None` stands for a refusal."""

import pytest
import sympy as sp

import symbounds as sb

pytestmark = pytest.mark.usefixtures("without_hints")

P, R, U = "proved", "refuted", "undecided"

CALLS = [
    ("g(u + v) = g(u) + g(v)", [], None),
    (r"\Lambda(3s) = 3\Lambda(2s) - 3\Lambda(s+0)", [], None),
    (r"Q(-z) \ge 0", [], None),
    ("g(u + v) = g*u + g*v", [], P),
    ("m(K - 1) >= 0", ["m > 0", "K >= 1"], P),
    (r"c(u - v) \le c|u - v|", [], R),
    (r"\tau^2(m^2 + 1) \ge 0", [], P),
]
INDICES = [
    (r"\sum_{r=1}^m q_{1r} = \sum_{r=1}^m q_{r1}", [], R),
    (r"\sum_{r=1}^m q_{r0} = m q_0", ["m >= 1"], R),
    (r"\sum_{r=1}^2 q_{rr} = q_{11} + q_{22}", [], P),
    (r"q_{23} q_{2r} > 0", [r"q_{st} > 0 \ \forall s, t"], P),
    ("q_23 > 0", ["q[s, t] > 0"], P),
    (r"\sum_{r=1}^6 q_{2r} = q_2 + q_4 + q_6 + q_8 + q_{10} + q_{12}", [], P),
    (r"q_{st+1} > 0", [r"q_{s,t} > 0 \ \forall s, t"], None),
    ("q[r][0] = 0", [], R),
    ("q[r][s] = q[r, s]", [], P),
    (r"\sum_{r=1}^2 y_{(r)} = y_1 + y_2", [], None),
    ("Sum(y_r, (r, 1, 2)) = y1 + y2", [], None),
    ("Sum(r, (r, 1, 4), r != 4 - r) = 8", [], None),
]
REACH = [
    (r"\prod_{r=1}^2 r \prod_{r=1}^3 r = 72", [], None),
    (r"\prod_{r=1}^2 r \prod_{s=1}^3 s = 72", [], None),
    (r"\prod_{r=1}^2 r \cdot \left(\prod_{r=1}^3 r\right) = 72", [], None),
    (r"\prod_{r=1}^2 r \prod_{s=1}^r 2 = 16", [], P),
    (r"\sin 3\sqrt{y} \le 1", ["y > 0"], None),
    (r"\log 2\cosh y \ge |y|", [], None),
    (r"\log 2 \log_2 8 = \log 8", [], P),
    ("2 - {y + 2} = -y", [], None),
]
LAYOUT = [
    (r"\begin{cases} 3 & y > 0 \\[3pt] 4 & y \le 0 \end{cases} \le 4", [], P),
    (r"\begin{cases} 0 & y > 0 \\ [.5em] 4 & y \le 0 \end{cases} = 0", [], R),
    (r"\begin{cases} 3 & \text{otherwise} \\ 0 & y = 1 \end{cases} > 0", [], R),
    (r"0{,}250 > 1", [], None),
    (r"y^{2} + pi > 3", [], None),
    (r"\frac{nK}{2} > 0", ["nK > 0"], None),
    (r"m \le 1", [r"1 \le m, \quad \delta \le 1"], R),
    ("y**3 >= y, y >= 1", [], U),
    ("y**3 >= 2*y, y >= 1", [], R),
    ("y**3 >= y and y >= 1", [], R),
    (r"(\mathbf{u}\cdot\mathbf{v})^2 = \mathbf{u}^2\mathbf{v}^2", [], U),
    (sp.Eq(sp.Id, sp.Symbol("y"), evaluate=False), [], None),
]


@pytest.mark.parametrize("claim, assume, expected", CALLS + INDICES + REACH + LAYOUT)
def test_a_claim_is_read_as_people_read_it(claim, assume, expected):
    if expected is None:
        with pytest.raises(sb.SymboundsError):
            sb.prove(claim, assume, timeout=None)
    else:
        assert sb.prove(claim, assume, timeout=None).status == expected
