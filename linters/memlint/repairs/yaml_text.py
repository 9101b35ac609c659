"""Write single frontmatter values, in the forms that both YAML and a line-by-line reader understand."""

import io
import re
from collections.abc import Iterable

from memlint.document.edits import Edit, line_end
from memlint.document.fields import Bare, Place
from memlint.document.frontmatter import read_fields
from memlint.errors import Unreadable

_QUOTED = r"""(?:"[^"\n]*+"|'[^'\n]*+')"""
_ESCAPE = r"""\\(?:["'\\]|u[0-9A-Fa-f]{4})"""
_NUMBERED = r"(?i)(?:pr|mr|issue|bug|ticket) $"
# No value ends with one of these words, so a `#` after it is the sign itself.
_UNFINISHED = r"\b(?:[Tt]he|with|of|by|[Uu]ses?|using|символа?|знака?|через) $"


def reads_as(raw: str) -> object:
    """What YAML makes of `key: RAW`; None if that is an error."""
    try:
        return read_fields(f"key: {raw}\n").values.get("key")
    except Unreadable:
        return None


def quoted(text: str) -> str:
    """On one line, in the quotes that need the fewest escapes."""
    from ruamel.yaml import YAML
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString, SingleQuotedScalarString

    single = text.isprintable() and ('"' in text or "\\" in text)
    emitter, output = YAML(), io.StringIO()
    emitter.width = 2**30
    emitter.dump({"k": (SingleQuotedScalarString if single else DoubleQuotedScalarString)(text)}, output)
    return output.getvalue().removeprefix("k: ").removesuffix("\n")


def unquoted(raw: str) -> str | None:
    """The text that was meant by a quoted value which YAML rejects. None if its quotes do not enclose it."""
    mark, inner = raw[:1], raw[1:-1]
    if len(raw) < 2 or mark not in "\"'" or raw[-1] != mark:
        return None
    # In `"fast" means "cached"`, the first quote closes before the last one opens.
    closes = re.match(rf"(?:[^{mark}]|(?<=\w)'(?=\w))++(?<![\s(\[{{=\\]){mark}[\s,.:;)/，：]", inner)
    if closes and re.search(rf"[\s(/，：]{mark}[^\s,.;)]", inner[closes.end() - 1 :]):
        return None
    if mark == "'":
        return re.sub(r"(?<=\w)''(?=\w)|\\'(?=\w)|\\'(?<=\w..)", "'", inner)
    # A writer who left one backslash bare, as in a path or a pattern, meant them all as they stand.
    if "\\" not in re.sub(_ESCAPE, "", inner):
        return str(reads_as('"' + re.sub(rf'({_ESCAPE})|"', _as_valid_escape, inner) + '"') or inner)
    inner = re.sub(r"(?<=\w)\\'(?=\w)", "'", inner)
    return inner if inner.count('\\"') % 2 else inner.replace('\\"', '"')


def _as_valid_escape(match: re.Match[str]) -> str:
    return "'" if match[1] == "\\'" else match[1] or '\\"'


def scalar(text: str) -> str:
    """On one line, and unquoted wherever every YAML reader takes that for the same text."""
    text = " ".join(text.split())
    value = reads_as(text)
    retyped = isinstance(value, Bare) or re.fullmatch(r"(?i)y|n|yes|no|on|off|[\d:._+-]+|=|<<", text)
    return text if value == text and not retyped else quoted(text)


def is_plain_item(item: str) -> bool:
    return "," not in item and reads_as(f"[{item}]") == [item]


def flow_list(items: Iterable[str]) -> str:
    return f"[{', '.join(item if is_plain_item(item) else quoted(item) for item in items)}]"


def united_list(items: Iterable[str]) -> str:
    """Items of parsed lists, each once. One that was quoted to stay text, such as `"007"`, keeps its quotes."""

    def written(item: str) -> str:
        is_retyped = not isinstance(item, Bare) and isinstance(reads_as(item), Bare)
        return item if is_plain_item(item) and not is_retyped else quoted(item)

    return f"[{', '.join(dict.fromkeys(map(written, items)))}]"


def split_list(raw: str) -> list[str]:
    """The items of a list as people mistype it: `a, b`, `#a #b`, `[甲，乙]`, `[a, b`."""
    # Brackets that hold whole items go, also in `[a], [b]`; those inside an item, as in `argv[0]`, stay.
    if not raw.startswith("[["):
        raw = re.sub(r"[\]】］] *+[,，]? *+[\[【［]", ",", raw.strip().rstrip(",;"))
        raw = re.sub(r"[\]】］](?=[,，]|$)", "", raw[1:], count=1) if raw.startswith(("[", "【", "［")) else raw
    parts = re.findall(rf"\s*+{_QUOTED}\s*+(?![^,，、;；])|(?:[^,，、;；#]|(?<=\S)#|#(?=\d))+", raw)
    return list(filter(None, (_list_item(" ".join(part.split())) for part in parts)))


def _list_item(raw: str) -> str:
    if (text := unquoted(raw)) is not None:
        return text.lstrip("#")
    is_unpaired = raw.count('"') == 1 or (raw.count("'") == 1 and raw[0] == "'")
    return re.sub(r"(?<=\S) #", "#", raw.strip("\"'") if is_unpaired else raw).lstrip("#")


def set_value(text: str, place: Place, raw: str) -> Edit:
    """Replace a key's value with one line, wherever the old one started. Comments among its lines are kept."""
    colon = text.index(":", place.key_start) + 1
    if "\n" not in text[colon : place.end] and place.start > colon:
        return Edit(place.start, place.end, raw)
    head = text[colon : line_end(text, colon)].strip()
    if not head and place.end <= colon:
        return Edit(colon, line_end(text, colon), f" {raw}")
    old = text[colon : place.end] if not head.startswith(("|", ">", '"', "'")) else head * (head[0] in "|>")
    comments = filter(None, re.findall(rf"(?<![^\s,\[]){_QUOTED}|(?<!\S)(#.*)", old))
    return Edit(colon, max(colon, place.end), "\n".join([f" {raw}", *comments]))


def split_comment(raw: str) -> tuple[str, str]:
    """An unquoted value and its trailing comment. `#7` and `#tag` are text; `# note` is a comment."""
    for match in re.finditer(r"(?<!\S)#(?:#*+(?:\s|$))", raw):
        before = raw[max(0, match.start() - 12) : match.start()]
        is_number = raw[match.end() : match.end() + 1].isdigit() and re.search(_NUMBERED, before)
        if not (is_number or re.search(_UNFINISHED, before)):
            value = raw[: match.start()].rstrip()
            return value, raw[len(value) :]
    return raw.rstrip(), raw[len(raw.rstrip()) :]
