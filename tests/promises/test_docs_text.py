"""Whatever the manual points at exists: pages, headings, commands and flags."""

import re

import pytest
from promises.manual import PAGES, ROOT, blocks, prose

from compat.cli import main


def links(page):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_each_link_leads_somewhere(page):
    for link in (each for each in links(page) if "://" not in each):
        file, _, anchor = link.partition("#")
        target = ((ROOT / page).parent / file if file else ROOT / page).resolve()
        assert target.exists(), link
        assert not anchor or anchor in anchors(target.relative_to(ROOT.resolve()).as_posix()), link


def test_each_page_is_linked_from_another():
    linked = {((ROOT / page).parent / link.partition("#")[0]).resolve() for page in PAGES for link in links(page)}
    assert [page for page in PAGES if page.startswith("docs/") and (ROOT / page).resolve() not in linked] == []


@pytest.mark.parametrize("page", PAGES)
def test_each_command_and_flag_exists(page, capsys):
    code = [*re.findall(r"`([^`\n]+)`", prose(page)), *blocks(page, "", "sh", "console")]
    for command, words in re.findall(r"^(?:\$ )?lightning-compat ([a-z-]+)([^#\n]*)", "\n".join(code), re.MULTILINE):
        with pytest.raises(SystemExit, match="0"):
            main([command, "--help"])
        ours = re.split(r"\S+\.py\b| -m ", words)[0] if command in ("run", "record") else words
        assert set(re.findall(r"--[a-z-]+", ours)) <= set(re.findall(r"--[a-z-]+", capsys.readouterr().out)), words
    for job in re.findall(r"\./dev (\w+)", PAGES[page]):
        assert f"./dev {job} " in (ROOT / "dev").read_text()


def test_each_path_on_the_architecture_page_exists():
    paths = re.findall(r"`((?:\w+/)+(?:[\w.]+)?|\w+\.py)`", prose("docs/architecture.md"))
    assert len(paths) > 50
    assert [path for path in paths if not ((ROOT / path).exists() or (ROOT / "compat" / path).exists())] == []
