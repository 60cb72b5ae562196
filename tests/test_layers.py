import ast
from pathlib import Path

import pytest

LAYERS = ["core", "catalogs", "storage", "plots", "views", "commands"]
PACKAGE = Path(__file__).parents[1] / "explorer"


def imports_of(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield node.module
            elif isinstance(node, ast.Import):
                yield from (name.name for name in node.names)


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_go_one_way(layer):
    later = tuple(f"explorer.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :])
    forbidden = later if layer == "views" else (*later, "panel")
    imported = set(imports_of(layer))
    assert any(name.startswith("explorer.core") for name in imported)
    assert not {name for name in imported if name.startswith(forbidden)}
