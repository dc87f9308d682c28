"""Static checks on imports between the packages, and on the purity of `pac_size.core`."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE_DIRECTORY = Path(__file__).parents[1] / "pac_size"
# A layer may import itself and the layers above it in this list.
LAYERS = [
    {"messages", "exceptions"},
    {"core"},
    {"parameters"},
    {"tables"},
    {"readers"},
    {"evaluation", "forecasting"},
    {"reporting"},
    {"api", "__init__"},
    {"cli", "__main__"},
]
LAYER_INDEX = {name: index for index, layer in enumerate(LAYERS) for name in layer}
IO_MODULES = {
    *("click", "csv", "io", "logging", "matplotlib", "os", "pathlib", "shutil", "socket"),
    *("subprocess", "tabulate", "tempfile", "urllib", "warnings"),
}
IO_NAMES = {"input", "open", "print", "stderr", "stdin", "stdout"}
# Each entry is (path, function name), with the reason why `lazy import` cannot replace the import.
ALLOWED_LOCAL_IMPORTS = {
    ("__main__.py", "main"),  # It configures the garbage collector before the import.
}


@pytest.fixture(scope="module")
def syntax_trees():
    """Return the syntax tree of each module, keyed by its path within the package."""
    return {
        path.relative_to(PACKAGE_DIRECTORY).as_posix(): ast.parse(path.read_bytes())
        for path in sorted(PACKAGE_DIRECTORY.rglob("*.py"))
    }


def get_component(path):
    return path.partition("/")[0].removesuffix(".py")


def iter_imported_names(path, tree):
    """Yield the absolute dotted name of each eager or lazy import in `tree`."""
    package = ".".join(["pac_size", *path.split("/")[:-1]])
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def find_upward_imports(path, tree):
    """Return the names that the module at `path` imports from a higher layer."""
    upward_imports = []
    for name in iter_imported_names(path, tree):
        distribution, component, *_ = [*name.split("."), "__init__"]
        layer_index = LAYER_INDEX.get(component, LAYER_INDEX["__init__"])
        if distribution == "pac_size" and layer_index > LAYER_INDEX[get_component(path)]:
            upward_imports.append(name)
    return upward_imports


def find_io_references(path, tree):
    """Return the I/O modules, built-in functions and streams that `tree` refers to."""
    imported = {name.partition(".")[0] for name in iter_imported_names(path, tree)}
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    attributes = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    return sorted(imported & IO_MODULES | (names | attributes) & IO_NAMES)


def find_functions_with_imports(tree):
    return [
        function.name
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef)
        and any(isinstance(node, ast.Import | ast.ImportFrom) for node in ast.walk(function))
    ]


def test_layers_cover_the_package(syntax_trees):
    assert set(map(get_component, syntax_trees)) == set(LAYER_INDEX)


def test_modules_import_no_higher_layer(syntax_trees):
    violations = {path: find_upward_imports(path, tree) for path, tree in syntax_trees.items()}
    assert {path: names for path, names in violations.items() if names} == {}


def test_core_imports_no_click_and_performs_no_io(syntax_trees):
    violations = {
        path: names
        for path, tree in syntax_trees.items()
        if get_component(path) == "core" and (names := find_io_references(path, tree))
    }
    assert violations == {}


def test_core_names_no_command_line_option():
    paths = list(PACKAGE_DIRECTORY.glob("core/**/*.py"))
    assert paths
    assert [path.name for path in paths if "--" in path.read_text(encoding="utf-8")] == []


def test_functions_contain_no_import(syntax_trees):
    local_imports = {
        (path, name)
        for path, tree in syntax_trees.items()
        for name in find_functions_with_imports(tree)
    }
    assert local_imports - ALLOWED_LOCAL_IMPORTS == set()


@pytest.mark.parametrize(
    "source",
    [
        "import pac_size",
        "lazy import pac_size.cli.command",
        "lazy from pac_size.reporting import columns",
        "from pac_size import tables",
        "from pac_size import solve",
        "from ..readers import registry",
    ],
)
def test_layer_check_detects_each_import_form(source):
    assert find_upward_imports("core/example.py", ast.parse(source))


@pytest.mark.parametrize("source", ["lazy from click import echo", "print(1)", "sys.stderr"])
def test_io_check_detects_modules_functions_and_streams(source):
    assert find_io_references("core/example.py", ast.parse(source))
