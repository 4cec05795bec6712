"""The generated blocks of a page of the manual. Each lies between `<!-- COMMAND -->` and `<!-- end -->`."""

import os
import re

BLOCK = re.compile(r"^<!-- (benchmarks/.+?) -->\n(.*?)^<!-- end -->$", re.MULTILINE | re.DOTALL)
TABLE = re.compile(r"(?:^\|.*\n)+", re.MULTILINE)
RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def blocks_of(path):
    """The text of each block by its command."""
    return dict(BLOCK.findall(path.read_text(encoding="utf-8")))


def write_atomically(path, text):
    temporary = path.with_name(f".{path.name}.new")
    temporary.write_text(text, encoding="utf-8")
    os.replace(temporary, path)


def replace_block(path, command, text):
    def replaced(match):
        return f"<!-- {command} -->\n{text}<!-- end -->" if match[1] == command else match[0]

    write_atomically(path, BLOCK.sub(replaced, path.read_text(encoding="utf-8")))


def cells_of(table):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()]


def without_empty_columns(match):
    header, _, *lines = cells_of(match[0])
    kept = [k for k in range(len(header)) if any(line[k:k + 1] not in ([], ["-"]) for line in lines)]
    rows = [header, ["---"] * len(header), *(line + ["-"] * len(header) for line in lines)]
    return "".join("| " + " | ".join(row[k] for k in kept) + " |\n" for row in rows)


def as_block(command, output, hardware):
    """What a command has printed, with its headings as sentences. `hardware` is for one that does not name it."""
    heading = re.search(r"^### .*? on (.+)\n+", output, re.MULTILINE)
    body = output.replace(heading[0], "") if heading else output
    body = re.sub(r"^#+ (.+)\n\n(?=\|)", r"**\1.**\n\n", body, flags=re.MULTILINE)
    body = re.sub(r"^#+ (.+)\n\n", r"**\1.** ", body, flags=re.MULTILINE)
    body = re.sub(r"\^(\d+)", lambda power: power[1].translate(RAISED), body)
    body = TABLE.sub(without_empty_columns, body).strip()
    gap = "\n\n" if body.startswith("|") else "\n"
    return f"`{command}` on {heading[1] if heading else hardware}.{gap}{body}\n\n"
