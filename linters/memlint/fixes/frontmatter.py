"""Build a missing frontmatter block, and shorten its long fields."""

import re
from collections import Counter
from datetime import date
from itertools import accumulate, takewhile

from memlint.classify.changelog import EntryKind, judge
from memlint.classify.metrics import find_metrics, is_only_metrics
from memlint.document.blocks import Entry, Kind
from memlint.document.frontmatter import Frontmatter
from memlint.document.secrets import redact
from memlint.document.source import Edit, apply_edits
from memlint.document.yaml_reader import read_fields
from memlint.fixes.fix import Fix, Piece
from memlint.fixes.yaml_values import flow_list, scalar, set_value
from memlint.store.ages import day_written
from memlint.store.note import Note
from memlint.store.schemas import typed, violations
from memlint.text.language import with_words
from memlint.text.sentences import sentences
from memlint.text.stamps import bare_text
from memlint.text.terms import terms

_GIST_CHARACTERS = 150
_TOP_CHARACTERS = 4000
_DISPLACED = r"(?m)(?:\A|^---\n)((?:[a-z_]+:.*\n(?:[ -] .*\n)*+)++)---\n"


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


def dated_block(note: Note, index_hook: str) -> Fix | None:
    """A new block, dated when the note was last written. That takes git, so only a run that fixes calls this."""
    day = day_written(note) if {"created", "updated"} & set(wanted_keys(note)) else note.today
    return new_block(note, day, _description(note, index_hook))


def _description(note: Note, index_hook: str) -> str:
    """The agent picks notes by it, so it is never a list item, which tells of one detail."""
    document = note.document
    if text := redact(index_hook or (document.title.title if document.title else "")):
        return _cut_at_word(text, _GIST_CHARACTERS)
    paragraphs = [entry for entry in document.entries[:1] if entry.kind is Kind.PARAGRAPH]
    return _first_sentence(note, paragraphs) or re.sub("[_-]", " ", note.stem)


def new_block(note: Note, day: date, description: str = "") -> Fix | None:
    """A block made from the note's name and text. None if the schema asks for more."""
    title = redact(note.document.title.title if note.document.title else "") or note.stem
    wanted = wanted_keys(note)
    # With no field for the title, the description has to say what the note is about.
    topic = title if note.document.title and "title" not in wanted else ""
    gist = scalar(" — ".join(filter(None, [topic, gist_of(note)])) or title)
    known = {"title": scalar(title), "name": scalar(note.stem), "tags": "[]", "summary": gist}
    known["description"] = scalar(description) if description else gist
    known |= {"created": day.isoformat(), "updated": day.isoformat(), "importance": "medium"}
    lines = [f"{key}: {value}\n" for key, value in known.items() if key in wanted]
    fields = note.schema.get("properties", {})
    kinds = fields.get("type", {})
    if isinstance(kinds, dict) and (prefix := re.split(r"[_-]", note.stem.lower())[0]) in kinds.get("enum", ()):
        lines.append(f"metadata:\n  type: {prefix}\n" if "metadata" in fields else f"type: {prefix}\n")
    if not lines or violations(note.schema, typed(read_fields("".join(lines)).values, note.schema)):
        return None
    gap = "\n" if note.document.text[:1].strip("\n") else ""
    return Fix.editing(0, 0, f"---\n{''.join(lines)}---\n{gap}")


def wanted_keys(note: Note) -> list[str]:
    needs = note.schema.get("dependentRequired", {})
    return list(dict.fromkeys([*note.schema.get("required", ()), *(k for keys in needs.values() for k in keys)]))


def gist_of(note: Note) -> str:
    """The first sentence of the first entry that says something by itself."""
    return _first_sentence(note, note.document.entries[:20])


def _first_sentence(note: Note, entries: list[Entry]) -> str:
    for entry in entries:
        text = " ".join(bare_text(redact(entry.text)[:2000].partition("\n\n")[0]).replace("**", "").split())
        if text and not entry.has_code and "<!--" not in text and not text.endswith((":", "：")):
            start, end = next(iter(sentences(text)), (0, len(text)))
            return _cut_at_word(text[start:end], min(_GIST_CHARACTERS, note.settings.max_field_length))
    return ""


def shortened_field(note: Note, frontmatter: Frontmatter, key: str) -> Fix:
    """Shorten a summary or a list of tags. It runs after the other fixes, since tags are ranked by the body."""
    text, limit = note.document.text, note.settings.max_field_length
    if summary := frontmatter.text(key):
        value = scalar(_shorter_summary(summary, limit) or _cut_at_word(frontmatter.text("title") or note.name, limit))
    else:
        value = flow_list(_shorter_tags(frontmatter.texts(key), text[note.document.body_start :], limit))
    return _replaced(text, frontmatter, key, value)._replace(waits=True)


def field_without_metrics(note: Note, frontmatter: Frontmatter, key: str) -> Fix:
    value = frontmatter.text(key) or ""
    rest = apply_edits(value, (Edit(*clause.cut) for clause in find_metrics(Entry.from_text(value)) if clause.cut))
    return _replaced(note.document.text, frontmatter, key, scalar(rest))


def _replaced(text: str, frontmatter: Frontmatter, key: str, value: str) -> Fix:
    place = frontmatter.places[key,]
    old = Piece.of_field(text, place)
    return Fix(edits=(set_value(text, place, value),), pieces=(old,))


def _shorter_tags(tags: list[str], body: str, limit: int) -> list[str]:
    """Drop repeats and changelog, then the tags that the body uses least. The order stays."""
    unique: dict[str, str] = {}
    for tag in tags:
        unique.setdefault(tag.casefold(), tag)
    kept = [tag for tag in unique.values() if not _is_changelog_tag(tag)]
    counts, lowered = Counter(terms(body)), body.casefold()

    def uses(tag: str) -> tuple[int, int]:
        as_written = lowered.count(tag.casefold()) if len(kept) * len(body) < 10**9 else 0
        return as_written, min((counts[term] for term in terms(tag)), default=0)

    ranked = sorted((tag for tag in kept if len(tag) < limit), key=uses, reverse=True)
    lengths = accumulate(len(tag) + 2 for tag in ranked)
    fitting = set(ranked[: len(list(takewhile(lambda length: length < limit, lengths)))] or ranked[:1])
    return [tag for tag in kept if tag in fitting]


def _shorter_summary(summary: str, limit: int) -> str:
    """Drop repeats and changelog, then sentences from the end. Empty if it was all changelog."""
    parts = list(dict.fromkeys(summary[start:end].strip() for start, end in sentences(summary)))
    verdicts = {part: judge(part).kind for part in parts if not is_only_metrics(part)}
    kept = [part for part, kind in verdicts.items() if kind is not EntryKind.DUMP]
    if len(" ".join(kept)) >= limit:
        kept = [part for part in kept if verdicts[part] is EntryKind.KEEP] or kept
    text = ""
    for part in kept:
        longer = text + (" " if text and text[-1] not in "。！？" else "") + part
        if len(longer) >= limit:
            return text or _cut_at_word(part, limit)
        text = longer
    return text


def _cut_at_word(text: str, limit: int) -> str:
    """Cut a sentence to fewer than `limit` characters, and mark the cut with an ellipsis."""
    if len(text) < limit:
        return text
    head = text[: max(0, limit - 2)]
    end = max(map(head.rfind, " ，；、"))
    return (head[:end] if end > limit // 2 else head).rstrip(" ,;:") + "…"


def _is_changelog_tag(tag: str) -> bool:
    names_work = re.match(with_words(r"(?i){value: work tag}[\s#-]{0,2}\d+$"), tag)
    return bool(names_work) or (" " in tag and judge(tag).kind is EntryKind.DUMP)
