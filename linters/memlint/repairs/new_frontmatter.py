"""A frontmatter block for a note that has none, made from what the note itself holds."""

import re
from datetime import date

from memlint.classify.stamps import bare_text
from memlint.classify.words import sentences
from memlint.document.credentials import redact
from memlint.document.edits import Edit
from memlint.document.frontmatter import read_fields
from memlint.repairs.fix import Fix
from memlint.repairs.shortening import cut_at_word
from memlint.repairs.yaml_text import scalar
from memlint.store.ages import day_written
from memlint.store.note import Note
from memlint.store.schemas import typed, violations

_GIST_CHARACTERS = 150
_TOP_CHARACTERS = 4000
_DISPLACED = r"(?m)(?:\A|^---\n)((?:[a-z_]+:.*\n(?:[ -] .*\n)*+)++)---\n"


def wanted_keys(note: Note) -> list[str]:
    needs = note.schema.get("dependentRequired", {})
    return list(dict.fromkeys([*note.schema.get("required", ()), *(k for keys in needs.values() for k in keys)]))


def displaced_block(note: Note) -> Fix | None:
    """Fields near the top that lack their opening `---`, or that text was put above, move to the top."""
    document = note.document
    for match in re.finditer(_DISPLACED, document.text[:_TOP_CHARACTERS]):
        fields = read_fields(match[1])
        is_code = not document.prose[match.start() : match.end()].strip()
        if not is_code and len(fields.values.keys() & set(wanted_keys(note))) > 1:
            gap = "\n" if match.start() else ""
            return Fix(edits=(Edit(0, 0, f"---\n{match[1]}---\n{gap}"), Edit(*match.span())))
    return None


def dated_block(note: Note) -> Fix | None:
    """With the day when the note was last written. That takes git, so only a run that fixes asks for it."""
    return new_block(note, day_written(note) if {"created", "updated"} & set(wanted_keys(note)) else note.today)


def new_block(note: Note, day: date) -> Fix | None:
    """None if the schema asks for something that the note does not tell."""
    title = redact(note.document.title.title if note.document.title else "") or note.stem
    wanted = wanted_keys(note)
    # With no field for the title, the description has to say what the note is about.
    topic = title if note.document.title and "title" not in wanted else ""
    gist = scalar(" — ".join(filter(None, [topic, _gist(note)])) or title)
    known = {"title": scalar(title), "name": scalar(note.stem), "tags": "[]", "summary": gist, "description": gist}
    known |= {"created": day.isoformat(), "updated": day.isoformat(), "importance": "medium"}
    lines = [f"{key}: {value}\n" for key, value in known.items() if key in wanted]
    kinds = note.schema.get("properties", {}).get("type", {})
    if isinstance(kinds, dict) and (prefix := re.split(r"[_-]", note.stem.lower())[0]) in kinds.get("enum", ()):
        lines.append(f"type: {prefix}\n")
    if not lines or violations(note.schema, typed(read_fields("".join(lines)).values, note.schema)):
        return None
    gap = "\n" if note.document.text[:1].strip("\n") else ""
    return Fix.editing(0, 0, f"---\n{''.join(lines)}---\n{gap}")


def _gist(note: Note) -> str:
    """The first sentence of the first entry that says something by itself."""
    for entry in note.document.entries[:20]:
        text = " ".join(bare_text(redact(entry.text)[:2000].partition("\n\n")[0]).replace("**", "").split())
        if text and not entry.has_code and "<!--" not in text and not text.endswith((":", "：")):
            start, end = next(iter(sentences(text)), (0, len(text)))
            return cut_at_word(text[start:end], min(_GIST_CHARACTERS, note.settings.max_field_length))
    return ""
