"""Two entries that cannot both be true.

Entries are joined by the signatures of their claims, which are cached, so no pairs are searched.
"""

import posixpath
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from memlint.classify.claims import Claim, claim_of, clash, names_a_scope, spoken_words, subject_words
from memlint.classify.receipts import is_receipt
from memlint.document.blocks import Block, Entry, Kind, wording
from memlint.rules.content.changelog import changelog_entries
from memlint.rules.rule import WARNING, OtherEntry, Problem, Revision, excerpt, store_rule
from memlint.store.note import Note, Store, field, once_per_note
from memlint.store.profiles import Role
from memlint.store.search import query_for_stems
from memlint.store.snapshot import Snapshot

if TYPE_CHECKING:
    from memlint.store.ages import Ages

_ROLES = (Role.NOTE, Role.PAGE, Role.INDEX)
_SERIES = 3  # this many values in one frame are rows of a template
_COPIES_TRIED = 5
_LONGEST_LABEL = 60
_FEWEST_WORDS_ACROSS = 3
# Searching a store for more claims than this takes longer than parsing it.
_MOST_FRAMES_SEARCHED = 300


class _Place(NamedTuple):
    name: str
    at: int  # among the note's statements


_Variant = tuple[_Place, str]  # a statement, and the line of its note's signatures that tells what it says


class _Statement(NamedTuple):
    entry: Entry
    claim: Claim
    scope: tuple[str, ...]


@once_per_note
def _statements(note: Note) -> list[_Statement]:
    if not _makes_claims(note):
        return []
    found, scopes = [], dict[tuple[Block | None, Block | None], set[str]]()
    label = None
    for entry in note.document.entries:
        if _is_label(entry):
            label = entry
            continue
        lead_in = entry.lead_in or (label if label and label.heading is entry.heading else None)
        is_plain = not (entry.introduces or entry.has_code or entry.is_numbered or note.in_log(entry))
        if is_plain and (claim := claim_of(entry)):
            if (place := (entry.heading, lead_in)) not in scopes:
                scopes[place] = _scope_words(note, *place)
            # "Queue" above "The queue retries twice" narrows nothing.
            found.append(_Statement(entry, claim, tuple(sorted(scopes[place].difference(claim.frame)))))
    return found


def _makes_claims(note: Note) -> bool:
    return note.role in _ROLES and not (note.is_log or note.leftover or note.document.conflicts)


def _is_label(entry: Block) -> bool:
    """`Staging` or `- Staging:` on a line of its own does the work of a heading."""
    text = entry.text.rstrip("*_ ")
    if len(text) > _LONGEST_LABEL or "\n" in text:
        return False
    is_phrase = entry.kind is Kind.PARAGRAPH and len(text.split()) <= 2 and not re.search(r"[.。!:：]", text)
    return is_phrase or text.endswith((":", "："))


def _scope_words(note: Note, heading: Block | None, lead_in: Block | None) -> set[str]:
    """From the headings and the lead-in. The note's own title is judged with its name."""
    titles = [block.title for block in (*heading.headings, heading) if block is not _title(note)] if heading else []
    return subject_words(" ".join([*titles, lead_in.text if lead_in else ""]))


@once_per_note
def _title(note: Note) -> Block | None:
    """The first heading, if it opens the note and all others are below it."""
    blocks = note.document.blocks
    headings = [block for block in blocks if block.kind is Kind.HEADING]
    if not headings:
        return None
    first, *rest = headings
    is_title = (first.level == 1 or first is blocks[0]) and all(other.level > first.level for other in rest)
    return first if is_title else None


def signatures(note: Note) -> list[str]:
    """The note's subject, a hash of each statement's key, and on a line each, what varies among those with one key.

    They are joined into strings, which the cache loads much faster than lists.
    """
    title = _title(note)
    subject = f"{note.stem} {title.title if title else ''} {field(note, 'title') or field(note, 'name')}"
    keys, variants = [], []
    for statement in _statements(note):
        claim = statement.claim
        keys.append(f"{zlib.crc32(_key(note, statement).encode('utf-8', 'replace')):x}")
        variants.append("\t".join([f"{claim.denied:d}{claim.is_exclusive:d}", *claim.values]))
    return [subject.replace("-", " "), " ".join(keys), "\n".join(variants)]


def _is_local(claim: Claim) -> bool:
    """Whether it is about its own note, and meets no claim of another, as a field or a short phrase is."""
    return claim.is_field or len(claim.frame) < _FEWEST_WORDS_ACROSS


def _key(note: Note, statement: _Statement) -> str:
    """What two statements must share to be compared."""
    _, claim, scope = statement
    return " ".join((*claim.frame, "\n", *scope, "\n", note.name if _is_local(claim) else ""))


def _with_changed_claims(revision: Revision) -> Iterable[str]:
    """The notes that may speak of a claim that was added, removed or altered."""
    earlier, now, changed = revision

    def claims(side: Snapshot, name: str) -> set[tuple[Claim, tuple[object, ...]]]:
        note = side.note(name) if side.store.role(name) in _ROLES else None
        if note is None or not _statements(note):
            return set()
        # An ignore comment can only be judged with the rivals of all the note's claims.
        whole = signatures(note)[0], bool(note.directives) and side is now
        return {(one.claim, (whole, one.scope, one.entry.text, _holds(note, one))) for one in _statements(note)}

    differing = [claim for name in changed for claim, _ in claims(earlier, name) ^ claims(now, name)]
    projects = {_project_of(now.store, name) for name in changed}
    return _may_claim(now, [name for name in now.focus if _project_of(now.store, name) in projects], differing)


def _may_claim(snapshot: Snapshot, names: list[str], claims: Iterable[Claim]) -> list[str]:
    """Those of the files that may make a claim with the frame of one of these."""
    queries = {query_for_stems(spoken_words(claim)) for claim in claims if not _is_local(claim)}
    return names if len(queries) > _MOST_FRAMES_SEARCHED else list(snapshot.search(names, queries))


@store_rule("stale", WARNING, facts=signatures, affected=_with_changed_claims, keyed_by_pair=True)
def contradiction(snapshot: Snapshot) -> Iterator[Problem]:
    """Two entries say the same, except for a negation or a value.

    The agent follows whichever it reads last. The finding names the newer one, but only you know which is true. A value
    is a number, a version, a usual choice such as `npm` or `pnpm`, or the X in "… is X".

    Entries about different things, such as Staging and Production, are not compared, and a contradiction in other words
    is missed.

    ## Flagged
    ```markdown
    - Exports time out after 30 seconds.
    - Exports time out after 2 minutes.
    ```
    """
    if not (pairs := list(_clashing(snapshot, _names_to_compare(snapshot)))):
        return
    from memlint.store.ages import Ages

    judged, ages = set(snapshot.focus), Ages(snapshot)
    # Two notes that differ in one value after another are one form, filled in for two things.
    counts = Counter((one.name, other.name) for one, other, kind in pairs if kind == "value")
    for one, other, kind in pairs:
        is_form = kind == "value" and one.name != other.name and counts[one.name, other.name] >= _SERIES
        if not is_form and not judged.isdisjoint((one.name, other.name)):
            yield from _problems(snapshot, ages, one, other)


def _clashing(snapshot: Snapshot, names: list[str]) -> Iterator[tuple[_Place, _Place, str]]:
    """The pairs whose signatures clash, with how they do."""
    signed = {name: found for name in names if (found := snapshot.facts(name, signatures))}
    subjects = {name: subject for name, (subject, _, _) in signed.items()}
    for group in _by_key(snapshot.store, signed):
        by_file: dict[str, list[_Variant]] = {}
        for place, variant in group:
            by_file.setdefault(place.name, []).append((place, variant))
        reported = set[_Place]()
        for members in [*by_file.values(), *([group] if len(by_file) > 1 else [])]:
            for ours, theirs, kind in _clashing_variants(members) if len(members) > 1 else ():
                pairs = (sorted((one, other)) for one in ours for other in theirs if reported.isdisjoint((one, other)))
                for one, other in pairs:
                    if one.name == other.name or _share_a_subject(snapshot.store, one.name, other.name, subjects):
                        reported.update((one, other))
                        yield one, other, kind
                        break


def _by_key(store: Store, signed: dict[str, list[str]]) -> list[list[_Variant]]:
    """The statements of one project that share a key, where they do not all say the same."""
    keys_of = {name: keys.split() for name, (_, keys, _) in signed.items()}
    shared = {key for key, count in Counter(chain.from_iterable(keys_of.values())).items() if count > 1}
    groups: dict[tuple[str, str], list[_Variant]] = {}
    for name, keys in keys_of.items():
        if shared.isdisjoint(keys):
            continue
        project, variants = _project_of(store, name), signed[name][2].split("\n")
        for at, key in enumerate(keys):
            if key in shared:
                groups.setdefault((project, key), []).append((_Place(name, at), variants[at]))
    return [group for group in groups.values() if len({variant for _, variant in group}) > 1]


def _clashing_variants(members: list[_Variant]) -> Iterator[tuple[list[_Place], list[_Place], str]]:
    """The places of each two variants that clash, with how they do."""
    variants: dict[Claim, list[_Place]] = {}
    for place, variant in members:
        flags, *values = variant.split("\t")
        variants.setdefault(Claim((), flags[0] == "1", tuple(values), flags[1] == "1", False), []).append(place)
    is_series = len({claim.values for claim in variants}) >= _SERIES
    earlier: dict[object, list[Claim]] = {}
    for claim, places in variants.items():
        rivals = earlier.setdefault(claim.values if is_series else None, [])
        for rival in rivals:
            if len(rival.values) == len(claim.values) and (kind := clash(rival, claim)):
                yield variants[rival][-_COPIES_TRIED:], places[:_COPIES_TRIED], kind
        rivals.append(claim)


def _project_of(store: Store, name: str) -> str:
    """The part of the path that names a note's own project; empty if the note holds for all."""
    repos, routed = store.profile.repos_folder, store.profile.routed_folder
    if repos and name.startswith(f"{repos}/"):
        return name
    found = re.match(rf"(?:.*/)?(?:{routed or 'projects'}|repos|people|clients|services|apps|packages)/[^/]+", name)
    return found[0] if found else ""


def _share_a_subject(store: Store, one: str, other: str, subjects: dict[str, str]) -> bool:
    """Whether two notes may speak of the same thing, as far as their names and titles tell."""
    ours, theirs = posixpath.basename(one).lower(), posixpath.basename(other).lower()
    prefix = store.profile.loading.project_prefix
    if ours == theirs or (prefix and ours.startswith(prefix) and theirs.startswith(prefix)):
        return False
    # `mail-worker.md` and `bulk-worker.md` are two of a kind.
    endings = [re.split("[-_ ]", name)[1:][-1:] for name in (ours, theirs)]
    if endings[0] == endings[1] != [] and subject_words(endings[0][0].removesuffix(".md")):
        return False
    titles = [f"{posixpath.dirname(name).replace('/', ' ')} {subjects[name]}" for name in (one, other)]
    return not any(map(names_a_scope, titles)) or subject_words(titles[0]) == subject_words(titles[1])


def _holds(note: Note, statement: _Statement) -> bool:
    """A report of work done tells what was, not what is."""
    return statement.entry not in changelog_entries(note) and not is_receipt(statement.entry)


def _problems(snapshot: Snapshot, ages: "Ages", *places: _Place) -> Iterator[Problem]:
    """The finding for a pair, if it stands once both notes are read."""
    sides = [(note, _statements(note)[place.at]) for place in places if (note := snapshot.note(place.name))]
    (one_note, one), (other_note, other) = sides
    if _key(one_note, one) != _key(other_note, other) or not all(_holds(*side) for side in sides):
        return
    if one.claim.is_field and _is_record_field(one_note, one.entry, other.entry):
        return
    newer, reason = _newer(ages, (one_note, one.entry), (other_note, other.entry))
    at = 1 if newer is None else newer
    (note, (entry, _, _)), (far_note, (far, _, _)) = sides[at], sides[1 - at]
    rival = OtherEntry(far_note.name, far_note.document.line_of(far.start), "contradicts")
    where = rival.place(note.name)
    age = reason if newer is None else f"{'this one' if newer == at else where} is newer, {reason}"
    quote = excerpt(far_note.document, far.start + max(0, far.text.find(far.body)), far.end, 80)
    yield Problem(
        entry.start,
        entry.end,
        f'the entry contradicts {where}, "{quote}"; {age}',
        "Keep the one that is true, or say where each applies.",
        name=note.name,
        involves=(far_note.name,),
        key="\n".join(sorted(wording(n.document.redacted(s.entry.start, s.entry.end)) for n, s in sides)),
        other=rival,
    )


def _is_record_field(note: Note, one: Block, other: Block) -> bool:
    """Whether another field repeats beside these two, as in a list of records."""
    beside = (entry for entry in note.document.entries if entry.heading in (one.heading, other.heading))
    fields = (re.match(r"[^:：\n]{1,40}[:：]", entry.body) for entry in beside)
    labels = Counter(found[0] for found in fields if found)
    between = [entry for entry in note.document.entries if one.start < entry.start < other.start]
    return sum(count > 1 for count in labels.values()) > 1 or any(entry.kind is not one.kind for entry in between)


def _newer(ages: "Ages", one: tuple[Note, Block], other: tuple[Note, Block]) -> tuple[int | None, str]:
    """0 or 1, and how that is known."""
    first, second = one[1].day, other[1].day
    if first and second and first != second:
        return int(first < second), "by its date"
    if one[0].name == other[0].name:
        return 1, "to judge by its place"
    gap = ages.touched(other[0].name) - ages.touched(one[0].name)
    return (int(gap > 0), "to judge by its note's last change") if abs(gap) >= 1 else (None, "both are of one age")


def _names_to_compare(snapshot: Snapshot) -> list[str]:
    """The judged notes, and the others of their projects that may speak of one of their statements."""
    judged = [name for name in snapshot.focus if snapshot.store.role(name) in _ROLES]
    if "" in snapshot.target.folders:
        return judged
    projects, known = {_project_of(snapshot.store, name) for name in judged}, set(judged)
    if projects <= known:  # Each is a whole project's note.
        return judged
    others = [name for name in snapshot.names if name not in known and _project_of(snapshot.store, name) in projects]
    others = [name for name in others if not snapshot.is_excluded(name)]
    if len(others) > len(judged):  # Else parsing the judged notes again would cost more than it saves.
        notes = filter(None, map(snapshot.note, judged))
        others = _may_claim(snapshot, others, [statement.claim for note in notes for statement in _statements(note)])
    return sorted([*judged, *others])
