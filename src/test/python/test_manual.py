"""The tutorial and the recipes do what they say, and the manual's links lead somewhere.

The `sh` blocks of a page run in order, in one `bash -e` in an empty folder. A `text` block shows lines that the block
before it must print, in that order; it may print others too. Blocks with any other marker, such as `bash` for those
that need a cluster, are not run.
"""

import contextlib
import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest
from conftest import ROOT

DOCS = ROOT / "docs"
EXAMPLES = [DOCS / "tutorial.md", *sorted(DOCS.glob("recipes/*.md"))]
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
BATCH_COMMAND = re.compile(r"\b(scheduler (submit|sow)|(?<!\.)sbatch|salloc|srun|qsub|bsub)\b|--backend|backend=")
END_OF_BLOCK = "=== end of block ==="

# What differs from one run to the next, and a constant to put in its place.
VARYING = {
    r"^\d+ /": "WORKER /",
    r"_seconds_: \S+": "_seconds_",
    r"^Job time \S+, elapsed \S+, speed-up \S+$": "Job time",
    r"^Longest time \S+ \(line \d+\).*": "Longest time",
    r"\) on \S+$": ") on HOST",
}

MODULES = {
    "python.md": ["scheduler_farm", "cloudpickle", "scipy"],
    "snakemake.md": ["snakemake", "snakemake_executor_plugin_cluster_sync"],
}


def name(page):
    return str(page.relative_to(ROOT))


def comparable(output):
    """The lines of some output, less their alignment and whatever varies."""
    lines = []
    for printed in output.replace(str(Path.cwd()), "/home/me/demo").splitlines():
        line = " ".join(printed.split())
        for pattern, constant in VARYING.items():
            line = re.sub(pattern, constant, line)
        if line not in ("", "..."):
            lines.append(line)
    return lines


def steps(page):
    """Each `sh` block, with the output that the page shows for it."""
    found, previous = [], None
    for marker, body in FENCE.findall(page.read_text()):
        assert marker in ("sh", "text", "bash", "python"), f"a block is marked {marker!r}"
        if marker == "sh":
            found.append((body, ""))
        elif marker == "text":
            assert previous == "sh", f"no block that is run prints this:\n{body}"
            found[-1] = (found[-1][0], body)
        previous = marker
    return found


def run(blocks, transcript):
    """Runs the blocks in one shell, and returns what each printed."""
    script = "".join(f"{block}echo '{END_OF_BLOCK}'\n" for block in blocks)
    with transcript.open("w") as output:
        shell = subprocess.Popen(
            ["bash", "-e", "-c", script], stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            shell.wait(timeout=300)
    finally:
        if shell.returncode != 0:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    assert shell.wait() == 0, transcript.read_text()
    return transcript.read_text().split(END_OF_BLOCK)[:-1]


def skip_without_programs(page):
    if page.name == "mpi.md" and not (shutil.which("mpirun") and shutil.which("ompi_info")):
        pytest.skip("the MPI recipe needs Open MPI's mpirun")
    for module in MODULES.get(page.name, []):
        if not importlib.util.find_spec(module):
            pytest.skip(f"the recipe {page.name} needs the Python package {module}")


@pytest.fixture
def transcript(tmp_path_factory, monkeypatch):
    """A file for the output, outside the folder that the examples see; and a reader's environment."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT", "1")
    monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")
    for variable in ("HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"):
        monkeypatch.delenv(variable, raising=False)
    return tmp_path_factory.mktemp("transcript") / "output"


@pytest.mark.parametrize("page", EXAMPLES, ids=name)
def test_a_page_prints_what_it_shows(page, transcript):
    blocks, shown = zip(*steps(page))
    assert any(shown), "the page shows no output, so nothing would be checked"
    assert not BATCH_COMMAND.search("".join(blocks)), "mark a block that needs a cluster as bash"
    skip_without_programs(page)

    printed = run(blocks, transcript)

    assert len(printed) == len(blocks)
    for block, expected, actual in zip(blocks, shown, printed):
        rest = iter(comparable(actual))
        for line in comparable(expected):
            assert line in rest, f"{line!r} is missing or out of order.\n{block}\nprinted:\n{actual}"


def test_the_readme_shows_a_real_run(transcript):
    readme = (ROOT / "README.md").read_text()
    command = re.search(r"^    bin/(scheduler .*\n)", readme, re.MULTILINE)[1]
    shown = FENCE.search(readme)[2]
    shutil.copytree(ROOT / "jobfiles", "jobfiles", ignore=shutil.ignore_patterns("*.run", "*.slog*"))

    (printed,) = run([command], transcript)

    # The jobs end in any order.
    assert set(comparable(shown)) <= set(comparable(printed))


def prose(page):
    return FENCE.sub("", page.read_text())


def links(page):
    """The relative links of a page, each as a path and an anchor."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for target in re.findall(r"\]\(([^)\s]+)\)", text):
        if not re.match(r"[a-z]+:", target):
            path, _, anchor = unquote(target).partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    found = set()
    for heading in re.findall(r"^#+ +(.*)", prose(page), re.MULTILINE):
        words = re.sub(r"\]\([^)]*\)", "", heading).strip().lower()
        anchor = stem = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{stem}-{repeats}"
        found.add(anchor)
    return found


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_resolve(page):
    broken = [
        f"{os.path.relpath(path, ROOT)}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and path.suffix == ".md" and anchor not in anchors(path))
    ]

    assert broken == []


def test_the_contents_list_every_page():
    contents = DOCS / "README.md"
    listed = {path for path, _ in links(contents)}

    assert set(DOCS.rglob("*.md")) - listed == {contents}
