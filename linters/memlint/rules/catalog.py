"""Every rule. Where two fixes overlap, the one listed first goes first."""

from memlint.rules import frontmatter, mirror, size, state
from memlint.rules.content import changelog, clutter, copies, listed_twice, metrics
from memlint.rules.integrity import damage, files, loss, suppressions
from memlint.rules.paths import links, orphans, repos
from memlint.rules.rule import Rule, Scope, no_other_file
from memlint.rules.stale import contradictions, status
from memlint.rules.stale.names import stale_name
from memlint.rules.stale.paths import stale_path

_ALL = (
    frontmatter.frontmatter_missing,
    frontmatter.frontmatter_syntax,
    frontmatter.frontmatter_cut,
    frontmatter.frontmatter_schema,
    frontmatter.frontmatter_unreadable,
    frontmatter.field_length,
    changelog.changelog_dump,
    changelog.likely_changelog,
    metrics.pr_metrics,
    clutter.junk_comment,
    clutter.stray_separator,
    copies.duplicate_entry,
    copies.similar_entry,
    copies.repeated_elsewhere,
    changelog.repeated_receipt,
    files.unreadable_file,
    files.conflict_marker,
    loss.elided_content,
    damage.damaged_text,
    loss.lost_content,
    files.secret,
    suppressions.unused_suppression,
    size.file_size,
    size.index_size,
    size.index_near_limit,
    size.cold_entry,
    repos.duplicate_repo_path,
    links.broken_link,
    links.dangling_wikilink,
    orphans.orphan_file,
    mirror.mirror_drift,
    stale_path,
    stale_name,
    status.stale_status,
    status.finished_note,
    contradictions.contradiction,
    state.notepad_size,
    state.stale_note,
    state.not_loaded,
    state.state_schema,
    state.stale_descriptor,
    state.state_size,
    state.stale_session,
)

RULES: dict[str, Rule] = {rule.name: rule for rule in _ALL}
FAMILIES = list(dict.fromkeys(rule.family for rule in _ALL))

# For a note rule, the part of its work that has to see the whole store. It runs as a store rule of the same name.
STORE_PARTS: tuple[Rule, ...] = (
    frontmatter.frontmatter_missing._replace(
        scope=Scope.STORE, check=frontmatter.missing_against_habit, affected=no_other_file
    ),
    copies.duplicate_entry._replace(
        scope=Scope.STORE, check=listed_twice.notes_held_twice, affected=listed_twice.twins_of_changed
    ),
)
