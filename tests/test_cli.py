import json
import os
import subprocess
import sys

import pytest

import symbounds as sb
from symbounds.cli import main
from symbounds.paper import targets

OPEN = 'paper.claim("open", sb.Verdict("undecided"))'


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main(arguments), *capfd.readouterr())


def write(path, *claims):
    path.write_text(
        "\n".join(
            [f'"""About {path.stem}."""', "import symbounds as sb", 'paper = sb.Paper("[b]T")', *claims]
        )
    )
    return str(path)


@pytest.mark.parametrize(
    ("claims", "status"),
    [
        (['paper.claim("a", "1 < 2")', 'paper.claim("b", "1 > 2", erratum=True)'], 0),
        (['paper.claim("a", "1 > 2")', OPEN], 1),
        (['paper.claim("a", "1 < 2", erratum=True)'], 1),
        (['paper.claim("a", "1 > 2")', 'paper.claim("b", "1 >")'], 2),
        (['paper.claim("a", "1 > 2", erratum=True)', OPEN], 3),
    ],
)
def test_exit_status(run, tmp_path, claims, status):
    assert run("verify", write(tmp_path / "a.py", *claims))[0] == status


def test_the_terminal_report_keeps_brackets_and_has_no_progress_in_a_pipe(run, tmp_path):
    _, out, err = run("verify", write(tmp_path / "a.py", 'paper.claim("a\\x1b[2J", "n[i] > 0")'))
    assert "[b]T" in out and "n[i] > 0" in out and "1 claim: 1 refuted." in out
    assert "\x1b" not in out and err == ""


def test_one_bad_target_does_not_hide_another(run, tmp_path):
    code, out, err = run("verify", "nothing", "missing.py", write(tmp_path / "a.py", OPEN), "--json")
    found = json.loads(out)
    assert (code, found["schema"], len(found["claims"]), len(found["errors"])) == (2, 1, 1, 2)
    assert "federated" in err and "missing.py: There is no such file" in err


def test_list_and_all_cover_the_shipped_papers(run, tmp_path, monkeypatch):
    assert run("list")[1].startswith("federated ")
    papers = {name: tmp_path / f"{name}.py" for name in ("one", "two")}
    for name, path in papers.items():
        write(path, f'paper.claim("{name}", sb.Verdict("proved"))')
    monkeypatch.setattr(targets, "shipped", lambda: papers)
    assert run("list")[1] == "one  About one.\ntwo  About two.\n"
    code, out, _ = run("verify", "--all", "--json")
    assert code == 0 and [(c["paper"], c["id"]) for c in json.loads(out)["claims"]] == [
        ("one", "one"),
        ("two", "two"),
    ]


def test_prove(run):
    code, out, _ = run(
        "prove", "log(n/(n-1)) <= 1/n", "--assume", "n integer", "--assume", "n >= 2", "--json"
    )
    found = json.loads(out)
    assert (code, found["schema"], found["status"], found["counterexample"]) == (1, 1, "refuted", {"n": "2"})
    assert {"id", "printed", "derived", "conditions"} <= set(found)
    assert run("prove", "x/x = 1")[0] == 3
    assert run("prove", "x/x = 1", "--where-defined")[0] == 0


@pytest.mark.parametrize("claim", ["-x-log(1-x) >= 0", "-h <= 1-h", "-x - 1 < -x"])
def test_a_formula_may_start_with_a_minus(run, claim):
    code, out, _ = run("prove", claim, "--assume", "-1 < x < 1", "--steps")
    assert code == 0 and out.startswith("proved")


@pytest.mark.parametrize(
    ("arguments", "value"),
    [
        (["v*lam**2/2", "--assume", "v > 0", "--inverse"], "sqrt(2*v*u)"),
        ([r"\frac{\lambda^2}{2}"], "x**2/2"),
        (["x**2/2"], "y**2/2"),
        (["a*t**2", "--variable", "t", "--assume", "a > 0", "--inverse", "--at", "4"], "4*sqrt(a)"),
    ],
)
def test_dual(run, arguments, value):
    code, out, _ = run("dual", *arguments, "--json")
    assume = ["u > 0", "v > 0", "a > 0", "x > 0", "y > 0"]
    assert code == 0 and sb.prove(f"{json.loads(out)['value']} = {value}", assume).status == "proved"


@pytest.mark.parametrize(
    "arguments",
    [
        ["prove", "x +"],
        ["prove"],
        ["prove", "x > 0", "--timeout", "0"],
        ["prove", "x > 0", "--assume", "x > 1", "--assume", "x < 0"],
        ["prove", "__import__('os').getcwd() > 0"],
        ["dual", "a*t**2"],
        ["dual", "-lam**2"],
        ["verify", "--jsn"],
        ["verfy"],
    ],
)
def test_bad_input_is_status_2_and_a_message(run, arguments):
    code, out, err = run(*arguments)
    assert (code, out) == (2, "") and err.startswith("error: ")


def test_the_module_runs_from_any_folder_on_an_ascii_terminal(tmp_path):
    command = [
        sys.executable,
        "-m",
        "symbounds",
        "verify",
        write(tmp_path / "a.py", OPEN.replace("open", "\\u03bb")),
    ]
    environment = os.environ | {"PYTHONIOENCODING": "ascii", "PYTHONPATH": os.path.dirname(sb.__path__[0])}
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment, timeout=120)
    assert (done.returncode, done.stderr) == (3, "")


@pytest.mark.parametrize(
    "code",
    [
        "from symbounds.cli import main; main(['--help']); assert 'sympy' not in sys.modules",
        "import symbounds, sympy; assert 'symbounds.algebra.sums.folding' in sys.modules",
        "import sympy, symbounds; assert 'symbounds.algebra.sums.folding' in sys.modules",
    ],
)
def test_sympy_is_imported_only_when_needed_and_is_mended_in_either_order(code):
    assert subprocess.run([sys.executable, "-c", f"import sys; {code}"], capture_output=True).returncode == 0
