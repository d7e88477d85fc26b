"""The manual's examples run, and its links and generated page are current."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from codegen import reference
from codegen.build import Options, configure
from infini.ops import _core
from infiniops import cli
from support.builds import ROOT, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(
            re.findall(rf"```{re.escape(language)}\n(.*?)```", page.read_text(), re.S)
        )
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code):
    exec(code, {"__name__": "__main__"})


def test_mypy_accepts_the_python_examples(tmp_path):
    for example in blocks("python"):
        (tmp_path / f"{example.id.replace('-', '_')}.py").write_text(example.values[0])
    (tmp_path / "misuse.py").write_text("from infini import ops\nops.silu_and_mul(1)\n")
    # Reading these two would take minutes.
    skipped = "[mypy-torch.*,transformers.*]\nfollow_imports = skip\n"
    (tmp_path / "mypy.ini").write_text(f"[mypy]\n{skipped}")
    errors = run(sys.executable, "-m", "mypy", ".", cwd=tmp_path, check=False).stdout
    assert set(re.findall(r"^(\S+):\d+: error", errors, re.M)) == {"misuse.py"}, errors


@pytest.mark.parametrize("code", blocks("cpp"))
def test_cpp_examples_run(code, tmp_path):
    root, program = Path(_core.__file__).parent, tmp_path / "example"
    flags = [f"-I{root}/include", f"-L{root}/lib", f"-Wl,-rpath,{root}/lib", "-linfiniops"]
    run("c++", "-std=c++17", "-xc++", "-", "-o", program, *flags, input=code)
    assert run(program).returncode == 0


@pytest.mark.parametrize("code", [*blocks("c++"), *blocks("yml")])
def test_excerpts_are_current(code):
    """The first line names the file, and a comment of dots stands for what is left out."""
    heading, _, excerpt = code.partition("\n")
    source = (ROOT / heading.split()[1]).read_text()
    for part in re.split(r"^ *(?://|#) \.\.\.\n", excerpt, flags=re.M):
        assert part in source


@pytest.mark.parametrize("code", blocks("json"))
def test_selections_configure(code, tmp_path):
    (tmp_path / "ops.json").write_text(code)
    build = configure(Options(ROOT, ["cpu"], torch="on", ops=str(tmp_path / "ops.json")))
    assert {each.operator.name for each in build.selection.operators} == json.loads(code).keys()


def test_commands_parse():
    """The tests of the command run their like."""
    lines = [line for each in blocks("sh") for line in each.values[0].splitlines()]
    commands = [
        found[1] for line in lines if (found := re.search(r"\binfiniops ([a-z][^)]*)", line))
    ]
    assert len(commands) > 3
    for command in commands:
        assert cli._parser().parse_args(shlex.split(command, comments=True)).command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings
            ]


def test_the_reference_is_current():
    assert (ROOT / "docs" / "reference.md").read_text() == reference.render(ROOT)
