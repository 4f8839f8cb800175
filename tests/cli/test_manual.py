"""The manual's examples and tables do what they say, and what is made from --help is in step with it."""

import os
import re
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from support import BUILD, PROGRAM, SOURCE, digest, gnu_list, tool, write

pytestmark = pytest.mark.text_only

DOCS = SOURCE / "assets/docs"
PAGES = "accepting verify vendors copy manifest spot-checks reports resends history shards intake rows".split()
FILES = {"a.csv": "1\n", "b.tmp": "2\n", "sub/c.csv": "3\n"}


def shell(command, program="sh", **options):
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", "sum": digest(FILES["a.csv"])}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run([program, "-c", command], env=env, text=True, **pipes, **options)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples(page):
    shutil.copytree(SOURCE / "assets/demo", "deliveries/acme")
    tool("chmod", "-R", "u+w", "deliveries")
    blocks = re.findall(r"```console\n(.*?)```", (DOCS / f"{page}.md").read_text(), re.S)
    steps = [step.partition("\n") for step in re.split(r"^\$ ", "".join(blocks), flags=re.M)[1:]]
    assert steps
    for command, _, expected in steps:
        assert shell(command).stdout == expected, command


def rows_under(heading):
    section = (DOCS / "migrating.md").read_text().split(f"## {heading}")[1].split("##")[0]
    return [
        tuple(cell.replace("\\|", "|") for cell in row)
        for row in re.findall(r"^\| `(.*)` \| `(.*)` \|$", section, re.M)
    ]


@pytest.mark.parametrize("theirs, ours", rows_under("Checking"))
def test_a_check_passes_and_fails_as_the_other_tool_does(theirs, ours):
    sfv = "".join(f"{name} {zlib.crc32(body.encode()):08X}\n" for name, body in FILES.items())
    write("d", FILES | {"SHA256SUMS": gnu_list(FILES), "files.sfv": sfv})
    write("lists", {"MD5SUMS": gnu_list(FILES, "md5"), "known.txt": tool("hashdeep", "-r", "-l", ".", cwd="d")})
    outcomes = []
    for damage in ("true", "mv sub/c.csv ..", "mv ../c.csv sub; echo 9 >a.csv"):
        shell(damage, cwd="d")
        expected, actual = shell(theirs, cwd="d"), shell(ours, cwd="d")
        assert bool(actual.returncode) == bool(expected.returncode), (damage, actual.stdout)
        assert expected.stdout or not actual.stdout
        outcomes.append(actual.returncode)
    assert (outcomes[0], outcomes[2]) == (0, 1)


@pytest.mark.parametrize("theirs, ours", rows_under("Writing"))
def test_a_list_has_the_digests_that_the_other_tool_gives(theirs, ours):
    def digests(command):
        write("d", FILES)
        if "--update" in command:
            write(".", {"list": gnu_list({"a.csv": "what it was"})})
        done = shell(f"{command} && touch ../list && cat ../list && rm ../list", cwd="d", check=True)
        entries = [line.lower() for line in done.stdout.splitlines() if not line.startswith((";", "#"))]
        return sorted(re.findall(r"\b[0-9a-f]{8,}\b", "\n".join(entries)))

    assert digests(ours) == digests(theirs) != []


def test_every_link_leads_somewhere():
    for page in [*DOCS.glob("*.md"), SOURCE / "README.md"]:
        for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (
                page.name,
                anchor,
            )


def test_the_man_page_and_completions_are_in_step_with_the_options():
    tool(sys.executable, "-B", SOURCE / "assets/tools/describe.py", PROGRAM, "made")
    made = [path for path in Path("made").rglob("*") if path.is_file()]
    assert len(made) == 4
    for path in made:
        assert path.read_text() == (SOURCE / "assets" / path.relative_to("made")).read_text(), "run make generated"


@pytest.mark.skipif(not shutil.which("man"), reason="needs man")
def test_the_man_page_renders():
    page = shell(f"man --warnings -l {SOURCE}/assets/sumsight.1").stdout
    assert "--allow-unlisted" in page and "warning:" not in page


COMPLETIONS = [
    ("ver", "verify"),
    ("verify --ignore-m", "--ignore-missing"),
    ("rows ap", "apply"),
    ("manifest --format has", "hashdeep"),
]


@pytest.mark.parametrize("typed, offered", COMPLETIONS)
def test_bash_completes(typed, offered):
    ask = f"COMP_WORDS=(sumsight {typed}); COMP_CWORD={len(typed.split())}; _sumsight; echo $COMPREPLY"
    assert shell(f". {SOURCE}/assets/completions/sumsight.bash; {ask}", "bash").stdout == f"{offered}\n"


@pytest.mark.skipif(not shutil.which("fish"), reason="needs fish")
@pytest.mark.parametrize("typed, offered", COMPLETIONS)
def test_fish_completes(typed, offered):
    ask = f"source {SOURCE}/assets/completions/sumsight.fish; complete -C 'sumsight {typed}'"
    assert shell(ask, "fish").stdout.split()[0] == offered


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
@pytest.mark.parametrize("typed, offered", COMPLETIONS)
def test_zsh_completes(typed, offered):
    ready = (
        f"fpath=({SOURCE}/assets/completions $fpath); autoload compinit; compinit -uD; sumsight() print -r got:$@[-1]"
    )
    ask = f"""zmodload zsh/zpty; zpty z zsh -f; zpty -w z '{ready}'; zpty -w z $'sumsight {typed}\\t'
        zpty -r z seen '*got:[a-z-]*\n'; print -r $seen"""
    assert f"got:{offered}" in shell(ask, "zsh", timeout=60).stdout
