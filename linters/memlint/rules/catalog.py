"""Every rule. Where two fixes overlap, the one listed first goes first."""

from memlint.rules import (
    changelog,
    clutter,
    copies,
    frontmatter,
    indexes,
    integrity,
    links,
    mirror,
    notepad,
    orphans,
    repo_paths,
    size,
    state,
)
from memlint.rules.model import Rule

_ALL = (
    frontmatter.frontmatter_missing,
    frontmatter.frontmatter_syntax,
    frontmatter.frontmatter_cut,
    frontmatter.frontmatter_schema,
    frontmatter.frontmatter_unreadable,
    frontmatter.field_length,
    changelog.changelog_dump,
    changelog.likely_changelog,
    changelog.pr_metrics,
    clutter.junk_comment,
    clutter.stray_separator,
    copies.duplicate_entry,
    copies.similar_entry,
    copies.repeated_elsewhere,
    changelog.repeated_receipt,
    integrity.unreadable_file,
    integrity.conflict_marker,
    integrity.elided_content,
    integrity.lost_content,
    integrity.secret,
    integrity.unused_suppression,
    size.file_size,
    indexes.index_size,
    indexes.cold_entry,
    repo_paths.duplicate_repo_path,
    links.broken_link,
    links.dangling_wikilink,
    orphans.orphan_file,
    mirror.mirror_drift,
    notepad.notepad_size,
    notepad.stale_note,
    state.state_schema,
    state.stale_descriptor,
    state.state_size,
    state.stale_session,
)

RULES: dict[str, Rule] = {rule.name: rule for rule in _ALL}
FAMILIES = list(dict.fromkeys(rule.family for rule in _ALL))
