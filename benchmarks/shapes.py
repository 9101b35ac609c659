"""Text built to make a pattern or a loop slow. Each shape is timed at two sizes, to show how it grows."""

from collections.abc import Callable

# Each is repeated to fill one line, or many if it holds a line end.
_RUNS = [
    *"a 1`[]()<>*_-|#:.\\/@\"'\t&!=~%+,；了я",
    *(
        "a ",
        "1 ",
        "1.",
        "1/",
        "- ",
        "> ",
        "`a",
        "[a",
        "[a](",
        "[[a",
        "](a",
        "<!--",
        "<!-- a -->",
        "a:",
        "a: ",
        " #",
        "a.",
    ),
    *(
        "PR#1 ",
        "sk-",
        "ghp_a",
        "eyJa.",
        "-eyJ",
        "://a:",
        "://a:b@",
        "1:AA",
        "-----BEGIN PRIVATE KEY-----",
        "a.md ",
        "**a",
    ),
    *(
        "added ",
        "12 tests passed, ",
        "добавили ",
        "修复了",
        "- a\n",
        "a\n",
        "\n",
        "# a\n",
        "```\n",
        "```a\n",
        "- ```\n",
        "---\n",
    ),
    *("| a |\n", "<!--\n", "<!-- updated 1 -->\n", "<!-- memlint: ignore -->\n", "a:\n- b\n\n", "(a\n", "<<<<<<< a\n"),
    *("[a](b.md) <!-- a -->\n", "- PR#1: added the page.\n"),
]


def _run_of(piece: str) -> Callable[[int], str]:
    return lambda size: ("" if "\n" in piece else "- a@b ") + piece * (size // len(piece.encode())) + "\n"


def _nested_list(size: int) -> str:
    return "".join(f"{'  ' * depth}- a\n" for depth in range(int(size**0.5)))


SHAPES: dict[str, Callable[[int], str]] = {
    **{repr(piece): _run_of(piece) for piece in _RUNS},
    "nested list": _nested_list,
    "nested markers": lambda size: "- " * (size // 2) + "a\n",
}
