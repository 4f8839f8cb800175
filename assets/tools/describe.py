"""Makes the man page and the shell completions from what --help says.

Usage: python3 assets/tools/describe.py build/sumsight assets
"""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

NOTICE = "Made by assets/tools/describe.py."
PATH_VALUES = ("FILE", "DIR", "REPORT", "DATABASE")
ALGORITHMS = "md5 sha1 sha224 sha256 sha384 sha512 sha3-256 sha3-512 blake2b blake3 crc32 crc32c xxh64 xxh3 xxh128"


@dataclass
class Option:
    letter: str
    name: str
    value: str
    help: str
    choices: list[str]

    @property
    def spellings(self) -> list[str]:
        return [f"-{self.letter}"] * bool(self.letter) + [f"--{self.name}"]


@dataclass
class Command:
    words: list[str]
    usage: str
    about: str
    options: list[Option]
    examples: list[str]
    children: list[Command]

    @property
    def title(self) -> str:
        return self.about.split("\n")[0]

    def tree(self) -> Iterator[Command]:
        yield self
        for child in self.children:
            yield from child.tree()


def choices_of(name: str, value: str, text: str, about: str) -> list[str]:
    if name == "algorithm":
        return ALGORITHMS.split()
    if "|" in value and value.islower():
        return value.split("|")
    if text.startswith("one of the formats") and "Formats: those" not in about:
        text = about.split("Formats:")[1]
    listed = re.sub(r"\s*\([^)]*\)", "", text.split(": ")[-1]).strip(" \n.")
    words = re.split(r"(?:[,;]| or)\s+", listed)
    return words if len(words) > 1 and all(word.isalnum() for word in words) and ":" not in value else []


def read_command(program: str, words: list[str]) -> Command:
    text = subprocess.check_output([program, *words, "--help"], text=True)
    body, _, examples = text.partition("\nExamples:\n")
    head, _, table = body.partition("\nOptions:\n")
    usage, _, about = head.removeprefix("Usage: ").partition("\n\n")
    about = about.split("\n\n  sumsight ")[0].strip()
    options = [
        Option(letter, name, value, help, choices_of(name, value, help, about) if value else [])
        for letter, name, value, help in re.findall(r"^  (?:-(\w),|   ) --(\S+) (\S*) +(.*)$", table, re.M)
    ]
    assert len(options) == len(table.splitlines())
    names = re.findall(rf"^  {' '.join(['sumsight', *words])} \[?(\w+)", head, re.M)
    children = [read_command(program, [*words, name]) for name in names]
    return Command(words, usage, about, options, [line.strip() for line in examples.splitlines()], children)


def roff(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace("~", r"\(ti")
    return re.sub(r"^\.", r"\\&.", text, flags=re.M).replace("\n\n", "\n.PP\n")


def man_page(top: Command) -> str:
    synopsis = "\n.br\n".join(roff(command.usage) for command in top.children)
    lines = []
    for command in top.tree():
        if command.options:
            about = roff(command.about.replace("\n", ".\n", 1) if "\n" in command.about else command.about + ".")
            lines += [f'.SS "{roff(command.usage)}"', about]
            for option in command.options[:-1]:  # the last is --help
                lines += [
                    ".TP",
                    rf"\fB{roff(', '.join(option.spellings))}\fR \fI{roff(option.value)}\fR",
                    roff(option.help),
                ]
            lines += [".PP", ".EX", *map(roff, command.examples), ".EE"]
    frame = (Path(__file__).parent / "man-frame.txt").read_text()
    return f'.\\" {NOTICE}\n' + frame.replace("@SYNOPSIS@", synopsis).replace("@COMMANDS@", "\n".join(lines))


def options_of(command: Command) -> list[Option]:
    """With no command, the options are the browser's."""
    return command.options if command.words else command.children[0].options


def cases(top: Command) -> Iterator[tuple[str, Command]]:
    """Shell patterns for the first words of a command line, the most particular first."""
    for command in sorted(top.tree(), key=lambda command: -len(command.words)):
        yield (f'"{" ".join(command.words)} "*' if command.words else "*"), command


def bash(top: Command) -> str:
    lines = [
        f"# {NOTICE}",
        "_sumsight() {",
        "    local current=${COMP_WORDS[COMP_CWORD]} words=",
        '    case "${COMP_WORDS[*]:1:COMP_CWORD-1} " in',
    ]
    for pattern, command in cases(top):
        lines += [f"    {pattern})", "        case ${COMP_WORDS[COMP_CWORD - 1]} in"]
        for option in options_of(command):
            if option.choices:
                lines.append(f'        {" | ".join(option.spellings)}) words="{" ".join(option.choices)}" ;;')
        names = " ".join(f"--{option.name}" for option in options_of(command)) or "--help"
        lines += [f'        *) [[ $current != -* ]] || words="{names}" ;;', "        esac"]
        if command.children:
            children = " ".join(child.words[-1] for child in command.children)
            lines.append(f'        [[ $COMP_CWORD != {len(command.words) + 1} ]] || words+=" {children}"')
        lines.append("        ;;")
    lines += ["    esac", '    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")', "}"]
    return "\n".join([*lines, "complete -o default -F _sumsight sumsight\n"])


def zsh_specification(option: Option, spelling: str) -> str:
    action = f"({' '.join(option.choices)})" if option.choices else "_files" if option.value in PATH_VALUES else " "
    about = re.sub(r"([][:])", r"\\\1", option.help).replace("'", "'\\''")
    return f"'*{spelling}[{about}]" + (f":{option.value.replace(':', ' ')}:{action}'" if option.value else "'")


def zsh(top: Command) -> str:
    lines = ["#compdef sumsight", f"# {NOTICE}", 'case "${words[2,CURRENT-1]} " in']
    for pattern, command in cases(top):
        lines.append(f"{pattern})")
        if command.children:
            names = " ".join(child.words[-1] for child in command.children)
            lines.append(f"    (( CURRENT == {len(command.words) + 2} )) && compadd {names}")
        if options_of(command):
            lines.append("    _arguments -s \\")
            lines += [
                f"        {zsh_specification(o, spelling)} \\" for o in options_of(command) for spelling in o.spellings
            ]
            lines.append("        '*:file:_files'")
        lines.append("    ;;")
    return "\n".join([*lines, "esac\n"])


def fish_quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def fish(top: Command) -> str:
    names = " ".join(child.words[0] for child in top.children)
    lines = [f"# {NOTICE}"]
    for command in top.tree():
        tests = [f"__fish_seen_subcommand_from {word}" for word in command.words] or [
            f"not __fish_seen_subcommand_from {names}"
        ]
        start = f"complete -c sumsight -n '{'; and '.join(tests)}'"
        for child in command.children:
            place = f"'__fish_is_nth_token {len(child.words)}'"
            lines.append(f"{start} -n {place} -a {child.words[-1]} -d {fish_quoted(child.title)}")
        for option in options_of(command):
            value = (
                " -r" if option.value in PATH_VALUES else f" -xa '{' '.join(option.choices)}'" if option.value else ""
            )
            letter = f" -s {option.letter}" if option.letter else ""
            lines.append(f"{start}{letter} -l {option.name}{value} -d {fish_quoted(option.help)}")
    return "\n".join([*lines, ""])


def main(program: str, assets: str) -> None:
    top = read_command(program, [])
    (Path(assets) / "completions").mkdir(parents=True, exist_ok=True)
    (Path(assets) / "sumsight.1").write_text(man_page(top))
    for name, make in (("sumsight.bash", bash), ("_sumsight", zsh), ("sumsight.fish", fish)):
        (Path(assets) / "completions" / name).write_text(make(top))


if __name__ == "__main__":
    main(*sys.argv[1:])
