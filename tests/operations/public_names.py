"""The functions, classes, methods and constants that a release offers, each with its parameters."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def public_names(releases):
    """Lines of `module name parameter...`, for the modules of earlier releases and those made public since."""
    public = {line.split()[0] for listing in releases.glob("*.names") for line in listing.read_text().splitlines()}
    public |= set(re.findall(r"^- `(coverage_hub[\w.]+)`", (ROOT / "CONTRIBUTING.md").read_text(), re.MULTILINE))
    for file in sorted(file for top in ("api", "coverage_hub") for file in (ROOT / top).rglob("*.py")):
        module = ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        if module in public:
            yield from (f"{module} {name}" for name in _defined(ast.parse(file.read_bytes()).body) if name[0] != "_")


def _defined(body, owner=""):
    for node in body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            rewritten = any(isinstance(each, ast.Call) for each in node.decorator_list)  # As a view's are.
            parameters = [] if rewritten else [each.arg for each in (*node.args.args, *node.args.kwonlyargs)]
            yield " ".join([owner + node.name, *(each for each in parameters if each not in ("self", "cls"))])
        elif isinstance(node, ast.ClassDef) and not owner:
            yield node.name
            yield from _defined(node.body, f"{node.name}.")
        elif isinstance(node, ast.Assign) and not owner:
            yield from (each.id for each in node.targets if isinstance(each, ast.Name) and each.id.isupper())
