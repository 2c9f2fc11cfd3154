import ast
from collections import defaultdict
from pathlib import Path

SERVICE = Path(__file__).parents[1] / "service"


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path in SERVICE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(str(path.relative_to(SERVICE)))
    assert "Client" in homes
    assert not {name: paths for name, paths in homes.items() if len(paths) > 1}
