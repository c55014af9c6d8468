"""Every snippet of the manual runs, a page at a time, from top to bottom.

A command must exit with 0, unless its comment says `exit status N`. A `text` block must be part of what was printed.
A `toml` block whose first line is a comment is saved under that name.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from manual.files import write_files
from support.latex import compiled, has_latex

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
#: CI runs these itself.
SETTING_UP = ("make", "pip")
ONLY_SHOWN = ("", "sml")


def blocks_of(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("files"))


def run_line(line, command):
    program, *words = shlex.split(line, comments=True)
    if program in SETTING_UP:
        return ""
    if program == "cd":  # and then Python, without hcpn
        return subprocess.check_output([sys.executable, *words[3:]], cwd=words[0], text=True)
    assert program == "hcpn"
    expected = re.search(r"#.*exit status (\d)", line)
    status, output, errors = command("", *words[: words.index(">") if ">" in words else None])
    assert status == (int(expected[1]) if expected else 0), f"{line}\n{output}{errors}"
    return output


def typeset(source):
    """Each caption must be in the PDF, and so must the verdicts that the paper takes in."""
    if not has_latex:
        pytest.skip("the rest of the page needs pdflatex with TikZ, and pdftotext")
    Path("paper.tex").write_text(source, "utf-8")
    text, _ = compiled(Path("paper.tex").absolute())
    expected = [*re.findall(r"\\caption\{(.*?)\}", source), "Status: proved"]
    assert [words for words in expected if words.replace(" ", "") not in text] == []


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda page: page.stem)
def test_the_snippets_of_a_page_run_and_print_what_it_says(page, files, command, capsys):
    shutil.copytree(files, ".", dirs_exist_ok=True)
    namespace, printed = {"__name__": "manual"}, ""
    for language, text in blocks_of(page):
        if language == "python":
            exec(compile(text, page.name, "exec"), namespace)
            printed = capsys.readouterr().out
        elif language == "sh":
            printed = "".join(run_line(line, command) for line in text.splitlines())
        elif language == "json":
            assert json.loads(text)
        elif language == "toml":
            assert tomllib.loads(text)
            if text.startswith("# "):
                Path(text.splitlines()[0][2:]).write_text(text, "utf-8")
        elif language == "latex":
            typeset(text)
        elif language == "text":
            assert [line for line in text.splitlines() if line.strip() not in printed] == [], printed
        else:
            assert language in ONLY_SHOWN
