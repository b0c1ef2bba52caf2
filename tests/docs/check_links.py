"""Names each link in the given Markdown files that leads to no file, or to no heading in it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path


def anchors(page: Path) -> set[str]:
    """GitHub makes a heading's anchor by dropping its punctuation, and turning its spaces into hyphens."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page: Path, link: str) -> bool:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def broken_links(page: Path) -> Iterator[str]:
    for number, line in enumerate(page.read_text(encoding="utf-8").splitlines(), 1):
        for link in re.findall(r"\]\(([^) ]+)\)", line):
            if "://" not in link and not leads_somewhere(page, link):
                yield f"{page}:{number}: {link} leads nowhere"


sys.exit("\n".join(message for name in sys.argv[1:] for message in broken_links(Path(name))) or 0)
