"""Write and repair single values in a frontmatter block that parses."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from memlint.document.frontmatter import Frontmatter, field_lines
from memlint.document.source import Edit, line_end, line_start
from memlint.document.yaml_reader import Bare, FieldSpan, Path, read_fields
from memlint.errors import Unreadable, nearest_name
from memlint.fixes.fix import Fix, Piece
from memlint.store.note import Note
from memlint.store.schemas import Violation
from memlint.text.code import Span
from memlint.text.dates import BadDate, parse_date
from memlint.text.language import meanings, with_words

_QUOTED = r"""(?:"[^"\n]*+"|'[^'\n]*+')"""
_ESCAPE = r"""\\(?:["'\\]|u[0-9A-Fa-f]{4})"""
_NUMBERED = "(?i){value: numbered} $"
# No value ends with one of these words, so a `#` after it is the sign itself.
_UNFINISHED = r"\b{value: unfinished} $"

_PROSE_KEYS = ("title", "summary", "description", "name")


class Cut(NamedTuple):
    """A value of which YAML drops a part, taking it for a comment, an anchor or a tag."""

    path: Path
    lines: Span
    dropped: Span
    fix: Fix | None


def repair(note: Note, frontmatter: Frontmatter, violation: Violation) -> tuple[str, Fix | None]:
    """The message for a schema violation, with more detail where it is known, and the fix if there is one."""
    path, text = violation.path, note.document.text
    if violation.keyword == "required":
        return _missing_key(note, frontmatter, violation)
    if path not in frontmatter.places or frontmatter.places[path].tag or not isinstance(violation.schema, dict):
        return violation.message, None
    place = frontmatter.places[path]
    value: Any = frontmatter.values
    for step in path:
        value = value[step]
    raw, kind = text[place.start : place.end], violation.schema.get("type")
    kind = kind[0] if isinstance(kind, list) and kind[1:] == ["null"] else kind
    mended = None
    if not raw and len(path) == 1 and kind != "array" and path[0] not in note.schema.get("required", ()):
        needed = any(path[0] in keys for keys in note.schema.get("dependentRequired", {}).values())
        has_comment = "#" in text[slice(*field_lines(text, place))]
        return violation.message, None if needed or has_comment else Fix.editing(*field_lines(text, place))
    if isinstance(value, str):
        if violation.keyword == "enum":
            mended = _option(note, str(path[-1]), value, violation.schema["enum"])
        elif violation.schema.get("format") == "date" and value:
            try:
                mended = parse_date(value).isoformat()
            except BadDate as cause:
                return f"{violation.message}, and this one {cause}", None
        elif kind == "array":
            mended = flow_list(split_list(value) if raw.lower() not in ("~", "null") else [])
        elif kind in ("integer", "number", "boolean") and re.fullmatch(r"\d{1,18}|true|false", value):
            mended = str(value)
    elif kind == "string" and "\n" not in raw and raw[0] in "[{" and isinstance(path[-1], str):
        mended = quoted(raw)
    if mended is None or mended == raw or isinstance(path[-1], int):
        return violation.message, None
    fix = Fix(edits=(set_value(text, place, mended),))
    if _loses_detail(violation, value, mended):
        fix = fix._replace(pieces=(Piece.of_field(text, place),))
    return violation.message, fix


def _loses_detail(violation: Violation, value: object, mended: str) -> bool:
    """Whether the repair is more than another spelling: a level guessed from `5`, or a date without its time."""
    if violation.keyword == "enum":
        return _bare_word(str(value)) != _bare_word(mended)
    if violation.schema.get("format") == "date":
        return len(re.findall(r"\d+", str(value))) > 3
    return False


def _bare_word(value: str) -> str:
    return value.strip(" \"'.*`").casefold()


def find_cuts(text: str, frontmatter: Frontmatter, schema: Any) -> Iterator[Cut]:
    """The unquoted values that YAML reads only in part."""
    block = text[: frontmatter.end]
    shapes = (schema or {}).get("properties", {})
    aliases = set(re.findall(r"[\s,\[{]\*([^\s,\]}]+)", block))
    for path, place in frontmatter.places.items():
        raw, start = block[place.start : place.end], line_start(block, place.key_start)
        is_prose = len(path) == 1 and path[0] in _PROSE_KEYS
        if raw.startswith(("&", "!")):
            # `&mut self` reads as an anchor and the value `self`. Only its writer knows which was meant.
            mark = raw.split()[0]
            is_meant = mark[1:] in aliases if raw[0] == "&" else not place.tag
            if is_prose and not is_meant and _is_plain_text(block, place._replace(start=place.start + len(mark))):
                yield Cut(path, (start, place.end), (place.start, place.start + len(mark)), None)
            continue
        if not block[place.end : place.end + 200].lstrip(" \t").startswith("#") or not _is_plain_text(block, place):
            continue
        whole, _ = split_comment(block[place.start : line_end(block, place.end)])
        tail, end = whole[len(raw) :], place.start + len(whole)
        if not tail or (raw and _is_comment(tail, shapes.get(path[0]))) or _is_in_brackets(block, frontmatter, path):
            continue
        if is_prose or path[0] == "tags" or not _is_remark(raw, tail):
            fix = Fix.editing(place.start, end, " " * (not raw) + _written_whole(path, whole))
            yield Cut(path, (start, end), (place.end, end), fix)


def reads_as(raw: str) -> object:
    """What YAML makes of `key: RAW`; None if that is an error."""
    try:
        return read_fields(f"key: {raw}\n").values.get("key")
    except Unreadable:
        return None


def quoted(text: str) -> str:
    """The text on one line, in the quotes that need the fewest escapes."""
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
    """The text on one line, unquoted wherever every YAML reader takes that for the same text."""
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


def set_value(text: str, place: FieldSpan, raw: str) -> Edit:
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
        is_number = raw[match.end() : match.end() + 1].isdigit() and re.search(with_words(_NUMBERED), before)
        if not (is_number or re.search(with_words(_UNFINISHED), before)):
            value = raw[: match.start()].rstrip()
            return value, raw[len(value) :]
    return raw.rstrip(), raw[len(raw.rstrip()) :]


def _is_in_brackets(block: str, frontmatter: Frontmatter, path: Path) -> bool:
    """Whether the value is inside `[...]` or `{...}`, where the rest of the line may hold other values."""
    holder = frontmatter.places.get(path[:-1])
    start, end = (
        (holder.start, holder.end) if holder else (frontmatter.fences.inner_start, frontmatter.fences.inner_end)
    )
    opens = re.match(r"\s*+(?:[&!]\S++\s++)*+[\[{]", block[start : start + 200])
    return path[0] != "tags" and bool(opens) and block[start:end].rstrip().endswith(("]", "}"))


def _is_remark(raw: str, tail: str) -> bool:
    """Whether the tail is a comment, in a field that is not prose: `8080 #default`, `active #todo`, `#fill this in`."""
    is_number = bool(re.match(r"\s*#\d", tail))
    if not raw:
        return not is_number and " " in tail.strip() and " #" not in tail.strip()
    return isinstance(reads_as(raw), Bare) or (" " not in raw and not is_number)


def _is_plain_text(block: str, place: FieldSpan) -> bool:
    raw = block[place.start : place.end].lstrip()
    is_nested = "\n" in block[place.key_start : place.start] and (":" in raw or raw.startswith("-"))
    return raw[:1] not in tuple("\"'[{|>*") and not is_nested and isinstance(reads_as(raw), str)


def _is_comment(tail: str, shape: Any) -> bool:
    """`#word` is a comment if more than a space sets it off, or it follows a value of fixed form, such as a date."""
    is_set_off = tail.startswith(("  ", "\t")) and not re.match(r"\s*#\d", tail)
    return is_set_off or (isinstance(shape, dict) and not {"enum", "format"}.isdisjoint(shape))


def _written_whole(path: Path, whole: str) -> str:
    items = split_list(whole)
    if path == ("tags",):
        return flow_list(items)
    if path[0] == "tags" and len(items) == 1:
        return items[0]
    return quoted(" ".join(line.strip() for line in whole.strip().split("\n")))


def _option(note: Note, key: str, value: str, options: list[Any]) -> str | None:
    word = _bare_word(value)
    if key == "importance":
        word = note.settings.importance_scale.get(word.removesuffix(".0"), word)
        word = meanings("value: importance").get(word, word)
    fitting = [option for option in options if isinstance(option, str) and option.casefold() == word]
    return scalar(fitting[0]) if len(fitting) == 1 else None


def _missing_key(note: Note, frontmatter: Frontmatter, violation: Violation) -> tuple[str, Fix | None]:
    if len(violation.path) > 1:
        return violation.message, None
    key, document = str(violation.path[0]), note.document
    for other in frontmatter.values:
        if other.casefold() == key.casefold() and (place := frontmatter.places.get((other,))):
            start = document.text.index(other, place.key_start)
            return f"{violation.message}; `{other}` has the wrong letter case", Fix.editing(
                start, start + len(other), key
            )
    if misspelt := nearest_name(
        key, [other for other in frontmatter.values if other not in note.schema.get("properties", ())]
    ):
        return f"{violation.message}; is `{misspelt}` meant to be it?", None
    at_margin = all(document.text[frontmatter.places.get((k,), (1,))[0] - 1] == "\n" for k in frontmatter.values)
    if key in ("title", "name") and at_margin:
        title = document.title.title if key == "title" and document.title else ""
        position = frontmatter.fences.inner_start
        return violation.message, Fix(edits=(Edit(position, position, f"{key}: {scalar(title or note.stem)}\n"),))
    return violation.message, None
