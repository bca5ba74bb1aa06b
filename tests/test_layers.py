import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import symbounds

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "symbounds"
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}
ROWS = [
    "errors",
    "processes",
    "statements",
    "algebra",
    "convert",
    "results",
    "notation",
    "numeric",
    "functions",
    "prover",
    "convex",
    "rules",
    "probability",
    "privacy",
    "learning",
    "report",
    "manuscript",
    "paper",
    "cli",
    "__init__",
    "__main__",
]

# The modules that take a user's arguments. Below the reports, no other may read text.
DOORS = [
    "numeric.evaluator",
    "prover.question",
    "convex.question",
    "convex.rates",
    "convex.optima.api",
    "convex.enclosures",
    "privacy.bounds",
    "probability.cgf",
    "probability.family",
    "probability.information",
    "probability.iterate",
    "probability.gaussian.family",
    "probability.gaussian.slices",
    "probability.finite.family",
    "probability.finite.rules",
    "learning.problems",
    "learning.general.problems",
    "learning.gaussian.views",
    "learning.simulation.arrays",
]


def imports(path):
    """Every module of ours that the file names in an import, late and type-only ones included."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for package, _, name in ((prefix + alias.name).partition(".") for alias in node.names):
                if package == "symbounds":
                    yield name if name in MODULES else name.rpartition(".")[0] or "__init__"


GRAPH = {module: set(imports(path)) for module, path in MODULES.items()}
GRAPH["results.display"] = {
    name for name in GRAPH["results.display"] if name.startswith(("algebra", "statements"))
}


def row(module):
    return ROWS.index(module.split(".")[0])


def test_a_part_imports_only_from_below():
    assert [(module, other) for module in GRAPH for other in GRAPH[module] if row(other) > row(module)] == []


def test_there_is_no_import_cycle():
    assert set(TopologicalSorter(GRAPH).static_order()) == set(MODULES)


def test_only_the_doors_read_text():
    readers = {module for module in GRAPH if any(name.startswith("notation.read") for name in GRAPH[module])}
    assert {module for module in readers if row("notation") < row(module) < row("report")} <= set(DOORS)


def test_a_folder_is_small_and_has_no_pile_of_one_prefix():
    for folder in {path.parent for path in MODULES.values()}:
        names = [path.stem for path in folder.glob("[!_]*.py")]
        assert (folder / "__init__.py").exists()
        assert len(names) <= 16, folder
        assert all(count < 3 for count in Counter(name.split("_")[0] for name in names).values()), folder


def test_the_architecture_page_has_the_same_rows():
    table = [
        line.split("`")[1]
        for line in (ROOT / "docs" / "architecture.md").read_text().splitlines()
        if line.startswith("| `")
    ]
    assert [name.removesuffix(".py").rstrip("/") for name in table[: len(ROWS) - 2]] == ROWS[-3::-1]


@pytest.mark.parametrize("path", sorted((ROOT / "derivations").glob("*.py")), ids=lambda path: path.stem)
def test_a_derivation_uses_only_the_public_api(path):
    assert set(imports(path)) <= {"__init__"}
    nodes = ast.walk(ast.parse(path.read_text()))
    used = {x.attr for x in nodes if isinstance(x, ast.Attribute) and getattr(x.value, "id", None) == "sb"}
    assert used <= set(symbounds.__all__)


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text()
    assert [name for name in symbounds.__all__ if f"`sb.{name}" not in page] == []
