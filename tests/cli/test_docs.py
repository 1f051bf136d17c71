"""The docs' quick commands run, and their links lead somewhere."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

from sandbox import EXAMPLES, Sandbox

ROOT = EXAMPLES.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("results/**/*.md")])
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
CALLS_EVICTSIM = re.compile(r"(^|\|) *(build/)?evictsim ", re.M)
SETS_UP = re.compile(r"^ *(make|git|sudo) ", re.M)


def quick_blocks(text):
    """A block that also builds or installs is left to tests/install."""
    return [block for language, block in FENCED.findall(text)
            if language == "sh" and CALLS_EVICTSIM.search(block) and not SETS_UP.search(block)]


def anchors(text):
    """As GitHub names them."""
    names = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
             for heading in re.findall(r"^#+ (.*)$", FENCED.sub("", text), re.M)]
    return {f"{name}-{names[:i].count(name)}" if name in names[:i] else name
            for i, name in enumerate(names)}


def broken_links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text()))
    for link in re.findall(r'(?:\]\(|src=")([^)"\s]+)', prose):
        if re.match(r"\w+:", link):
            continue
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (
                anchor and target.suffix == ".md" and anchor not in anchors(target.read_text())):
            yield link


class Docs(Sandbox):
    def test_quick_commands_run(self):
        """A page's blocks run in order in one folder, so that each may use what the last wrote."""
        self.assertTrue(any(quick_blocks(page.read_text()) for page in PAGES))
        program = Path(os.environ["EVICTSIM"])
        env = {**os.environ, "PATH": f"{program.parent}:{os.environ['PATH']}"}
        for number, page in enumerate(PAGES):
            folder = self.folder / str(number)
            shutil.copytree(EXAMPLES, folder / "examples")
            (folder / "build").symlink_to(program.parent)
            for block in quick_blocks(page.read_text()):
                with self.subTest(page=page.name, block=block):
                    done = subprocess.run(["bash", "-eo", "pipefail", "-c", block], cwd=folder,
                                          env=env, stdin=subprocess.DEVNULL, capture_output=True)
                    self.assertEqual(done.returncode, 0, done.stderr)

    def test_links_lead_somewhere(self):
        broken = [(page.name, link) for page in PAGES for link in broken_links(page)]
        self.assertEqual(broken, [])

    def test_a_broken_link_is_noticed(self):
        page = self.write("a.md", "# It's `--at`\n[a](#its---at) [b](a.md#no) ![c](c.svg) [d](a.md)")
        self.assertEqual(list(broken_links(self.folder / page)), ["a.md#no", "c.svg"])
