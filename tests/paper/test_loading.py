import pytest

HEAD = 'import symbounds as sb\npaper = sb.Paper("Mine")\n'


def errors(found):
    return [(error["line"], error["claim"]) for error in found.errors]


def test_a_failing_claim_does_not_hide_the_others(verify):
    found = verify("a.py", HEAD + 'paper.claim("a", derived=1/0, printed="1")\npaper.claim("b", "1 < 2")')
    assert (found.code, found.statuses, errors(found)) == (2, ["proved"], [(3, "a")])
    assert "a.py:3" in found.err and "ZeroDivisionError" in found.err


def test_a_failure_does_not_leave_a_stale_value_or_pile_up_errors(verify):
    source = """gen = sb.parse("2")
paper.claim("a", derived=gen, printed="2")
gen = sb.parse("3 +")
double = 2 * gen
paper.claim("b", derived=double, printed="6")
paper.claim("c", "1 < 2")
"""
    found = verify("a.py", HEAD + source)
    assert (found.statuses, errors(found)) == (["proved", "proved"], [(5, None), (7, "b")])
    assert "line 5" in found.errors[1]["message"] and "NameError" not in found.err


def test_a_half_built_list_is_not_used(verify):
    source = 'facts = []\nfacts.append(1/0)\npaper.claim("a", "x >= 0", assume=facts)'
    assert verify("a.py", HEAD + source).statuses == []


def test_claims_in_loops_and_functions_fail_one_at_a_time(verify):
    source = """for k in (1, 0, 2):
    value = 2 // k
    paper.claim(f"loop{k}", derived=value * k, printed="2")
def more():
    paper.claim("bad", "1 <")
    paper.claim("good", "1 < 2")
more()
"""
    found = verify("a.py", HEAD + source)
    assert [claim["id"] for claim in found.claims] == ["loop1", "loop2", "good"]
    assert errors(found) == [(4, None), (5, "loop0"), (7, "bad")]


def test_the_line_is_the_innermost_of_the_users_file(verify):
    found = verify("a.py", HEAD + 'def f():\n    return papr\npaper.claim("a", derived=f, printed="1")')
    assert errors(found) == [(4, "a")] and "Did you mean paper?" in found.err


def test_the_files_own_handlers_still_work(verify):
    source = 'try:\n    paper.claim("a", "1 <")\nexcept sb.SymboundsError:\n    paper.claim("b", "1 < 2")'
    assert verify("a.py", HEAD + source).code == 0


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (HEAD + "x = (", "a.py:3: This is not valid Python"),
        ("", "no claim"),
        (HEAD + 'raise SystemExit\npaper.claim("a", "1 > 2")', "a.py:3: The file exits"),
        (b"\x00\x01\xff", "a.py"),
        ("import symbonds as sb\npaper = sb.Paper('x')", "a.py:1: ModuleNotFoundError"),
    ],
)
def test_a_file_that_cannot_be_run(verify, source, message):
    found = verify("a.py", source)
    assert found.code == 2 and message in found.err and len(found.errors) == 1


def test_what_the_file_prints_stays_out_of_the_json(verify):
    found = verify("a.py", HEAD + 'import os\nprint("one")\nos.write(1, b"two")\npaper.claim("a", "1 < 2")')
    assert found.code == 0 and "one" in found.err and "two" in found.err


def test_a_file_runs_like_a_script(verify, tmp_path):
    (tmp_path / "model.py").write_text("CLAIM = '1 < 2'")
    source = '"""Doc."""\nfrom __future__ import annotations\nimport dataclasses, model\n' + HEAD
    source += "@dataclasses.dataclass\nclass A:\n    x: int\npaper.claim(__doc__, model.CLAIM)"
    assert verify("a.py", source).claims[0]["id"] == "Doc."


def test_every_paper_of_a_file_is_reported(verify):
    found = verify(
        "a.py", HEAD + 'paper.claim("a", "1 > 2")\npaper = sb.Paper("B")\npaper.claim("a", "1 < 2")'
    )
    assert (found.code, found.statuses) == (1, ["refuted", "proved"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_files_as_editors_save_them(verify, encoding):
    source = HEAD + 'paper.claim("Rényi", "1 < 2")\n'
    assert verify("a.py", source.replace("\n", "\r\n").encode(encoding)).claims[0]["id"] == "Rényi"


def test_claims_judged_in_the_background_keep_their_order_and_their_lines(verify):
    found = verify(
        "late.py",
        """
        import symbounds as sb
        paper = sb.Paper("Late")
        assumed = ["x > 0"]
        paper.claim("first", "x**3 > 0", assume=assumed)
        assumed[0] = "x < 0"
        paper.claim("absurd", "x > 0", assume=["x > 1", "x < 0"])
        1 / 0
        paper.claim("absurd", "x**3 > 0", assume=assumed, erratum=True)
        assert [verdict.status for verdict in paper.verdicts.values()] == ["proved", "refuted"]
        paper.claim("third", "x**2 >= 0")
        assert paper.claim("awaited", "x**2 > 0", erratum=True).status == "refuted"
        paper.claim("last", "exp(x) > 0", wrong=1)
        pair = sb.Decoupling()
        paper.claim("general", pair.prove(pair.gap() <= pair.psi_minus_inverse(pair.information())))
        paper.claim("unreadable", pair.prove("gap <= 1"))
        """,
    )
    assert [claim["id"] for claim in found.claims] == ["first", "absurd", "third", "awaited", "general"]
    assert [(error["line"], error["claim"]) for error in found.errors] == [
        (6, "absurd"),
        (7, None),
        (12, "last"),
        (15, "unreadable"),
    ]
    assert "cannot all hold" in found.errors[0]["message"] and "wrong" in found.errors[2]["message"]
