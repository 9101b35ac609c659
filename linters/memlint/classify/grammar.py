"""The tags that tell a report from knowledge, the same in every language."""

from memlint.classify.vocabulary import Vocabulary

# Section of a language file → tag. A word takes the tag of the first section that lists it.
SECTIONS = {
    "plain": "x",
    "cause": "B",
    "rule": "M",
    "condition": "C",
    "purpose": "U",
    "decision": "X",
    "lesson": "Y",
    "open": "O",
    "trouble": "G",
    "contrast": "T",
    "limit": "l",
    "negation": "N",
    "finished": "F",
    "done": "D",
    "tenseless work": "V",
    "work noun": "W",
    "aspect": "A",
    "is": "E",
    "was": "w",
    "has": "H",
    "now": "n",
    "we": "i",
    "relative": "r",
    "preposition": "p",
    "article": "a",
    "and": "&",
    "check": "Q",
    "log heading": "L",
    "reference heading": "K",
    "present": "S",
    "instruction": "J",
    "past": "P",
    "modifier": "m",
    "plural or verb": "s",
}
# What a work stem becomes with each kind of ending: added, add, adding, adds.
ENDINGS = {"done endings": "D", "order endings": "I", "noun endings": "W", "present endings": "Z"}
SIGNS = {
    **{sign: sign for sign in '.,;:()—→•?="`¶✅⬜⚠>|'},
    **dict.fromkeys(["<n>", "<measure>", "<ratio>"], "0"),
    **dict.fromkeys(["<all>", "<few>", "<signed>", "<diff>"], "1"),
    "<percent>": "%",
    "<whole>": "%",
    "<date>": "d",
    "<ref>": "#",
    "<hash>": "h",
    "<version>": "v",
    "<path>": "/",
    "<name>": "`",
    "+": "&",
    "&": "&",
}

GRAMMAR = Vocabulary(SECTIONS, SIGNS, ENDINGS)
