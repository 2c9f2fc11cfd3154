"""Whatever the manual points to is there."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "service" / "ulam"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
TOP = "service|tests|benchmarks|deploy|migrations|docs"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link."""
    targets = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in links(PAGES[0])}


@each_page
def test_paths_of_code_exist(page):
    """A path starts at the repository's root, or ends some path in the package."""
    text = page.read_text()
    from_root = re.findall(rf"(?<![\w/.(\[-])((?:{TOP})/[\w/.-]*\w)", text)
    for module in re.findall(r"python -m ((?:benchmarks|tests)[\w.]+)", text):
        folder = module.replace(".", "/")
        from_root.append(f"{folder}/__main__.py" if (ROOT / folder).is_dir() else f"{folder}.py")
    in_package = re.findall(r"`(\w[\w/]*(?:\.py|\.js|/))`", prose(page))
    missing = [
        path
        for path in from_root + in_package
        if not (ROOT / path).exists() and not any(PACKAGE.rglob(path))
    ]
    assert not missing


def test_pages_that_the_code_names_exist():
    sources = [*ROOT.glob("*.yml"), *ROOT.glob("deploy/**/*.y*ml")]
    sources += [path for top in ("service", "benchmarks") for path in (ROOT / top).rglob("*.py")]
    named = {page for path in sources for page in re.findall(r"docs/[\w/-]+\.md", path.read_text())}
    assert named
    assert not [page for page in named if not (ROOT / page).exists()]
