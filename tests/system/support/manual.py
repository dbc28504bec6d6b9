"""Reads the manual: its commands, links, headings and tables."""

import re
from dataclasses import dataclass

from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(.*)\n((?:.*\n)*?)```$", re.M)
INDENTED = re.compile(r"(?<=\n\n)(?: {4}.*\n|\n(?= {4}))+")
SPAN = re.compile(r"``(.+?)``|`([^`]+)`")
# In running text, what starts with one of these and has arguments is a command.
PROGRAM = re.compile(r"(\w+=\S+ )*(jitstack|perf(?! events)|java|jcmd|jhsdb|node|npm|ruby|gem|bundle|gdb|lldb|go|cc|make|"
                     r"sudo|sysctl|apt|apk|docker|kubectl|coredumpctl|\S*/\S+) \S")


@dataclass
class Command:
    line: str
    typed: str = ""  # at a debugger's prompt
    shown: str = ""  # the output that the page gives


def prose(page):
    return INDENTED.sub("", FENCED.sub("", page.read_text()))


def spans(text):
    return [" ".join((double or single).split()) for double, single in SPAN.findall(text)]


def commands_of_block(block):
    lines = [line.strip() for line in block.replace("\\\n", "").splitlines() if line.strip()]
    if re.search("[\u2500-\u257f]", block):  # a diagram
        return []
    if lines[0].startswith("$ "):
        typed = re.findall(r"(?m)^ *\((?:gdb|lldb)\) (.*\n)", block)
        return [Command(lines[0][2:], "".join(typed), "\n".join(lines[1:]))]
    lines = [re.sub(r" +# .*", "", line) for line in lines if not line.startswith("#")]
    # What follows a service's start needs the same shell.
    return [Command("\n".join(lines))] if lines[0].endswith("&") else [Command(line) for line in lines]


def blocks(page):
    """Lists of commands that follow each other. A command in running text is a list of its own."""
    text = page.read_text()
    fenced = [body for language, body in FENCED.findall(text) if language in ("", "sh", "bash", "shell", "console")]
    found = [commands_of_block(block) for block in INDENTED.findall(FENCED.sub("", text)) + fenced]
    return found + [[Command(span)] for span in spans(prose(page)) if PROGRAM.match(span)]


def links(page):
    return re.findall(r"\]\(([^)\s]+)\)", SPAN.sub("", prose(page)))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def rows(page, *titles):
    """The cells of each row, of the tables whose columns have those titles."""
    tables = re.findall(rf"(?m)^\| {re.escape(' | '.join(titles))} \|\n\|[-|]+\n((?:\|.*\n)+)", page.read_text())
    return [row[2:-2].split(" | ") for table in tables for row in table.splitlines()]
