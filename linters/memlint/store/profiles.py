"""What differs between kinds of store. This is data: the engine and the rules never ask for a profile by name."""

from collections.abc import Mapping
from enum import Enum
from typing import Literal, NamedTuple

_DATED = "[12][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]*.md"


class Role(Enum):
    """What a file is to its store."""

    NOTE = "note"  # holds memory, with the profile's frontmatter
    PAGE = "page"  # holds memory; needs no frontmatter
    INDEX = "index"  # lists the notes, and loads at the start of a session
    COLD_INDEX = "cold index"
    NOTEPAD = "notepad"
    STATE = "state"  # JSON
    OTHER = "other"  # a prompt, a plan or generated text: only checked for damage and secrets, and never changed
    COPY = "copy"  # a sync tool's or git's conflict copy of another file


class Sign(NamedTuple):
    """A file that gives a store away. Letter case counts: `IDENTITY.md` is a prompt, `identity.md` a note."""

    file: str
    beside: str = ""  # a name or glob that must be there too
    text: str = ""  # a pattern that the file must hold
    is_weak: bool = False  # does not count in a code project, the home folder or another store


class Evidence(NamedTuple):
    """How to recognise a store that has no telling folder name."""

    folders: tuple[str, ...] = ()  # one of these holds a note with the fields,
    index_file: str = ""  # or this file stands beside one,
    layout: str = ""  # or a path matches this glob, whatever the file holds
    signs: tuple[Sign, ...] = ()  # or one of these is there
    fields: tuple[frozenset[str], ...] = ()  # a note has all the keys of one of these sets
    types: tuple[str, ...] = ()  # if set, a note beside the index must have one as its `type`, or be linked from it
    fields_are_optional: bool = False  # a file without them may be a note all the same


class IndexLimit(NamedTuple):
    glob: str
    lines: int
    size: int | None = None
    is_advice: bool = False  # the host loads the file whole all the same


class SizeLimit(NamedTuple):
    """How much of a file its host takes, in characters."""

    glob: str
    characters: int
    consequence: str  # of being over it
    utf16: bool = False  # the host counts as JavaScript does, so an emoji is two
    shared_with: tuple[str, ...] = ()  # files that load first, each up to the same limit,
    total: int = 0  # out of this many characters for all
    setting: tuple[str, ...] = ()  # where the user may change it: a YAML file, from the store, and the keys in it


class HostLock(NamedTuple):
    """A lock that the host's own writer takes."""

    files: str  # a glob
    lock: str = "{file}.lock"  # its name in the store
    kind: Literal["pidfile", "flock"] = "pidfile"


class Loading(NamedTuple):
    """What `memlint context` serves, beyond what roles and frontmatter say."""

    first: tuple[str, ...] = ()  # these come before all else
    standing: tuple[str, ...] = ()  # these hold in every project
    for_projects: bool = True  # False: it is one assistant's own, and the folders below its home do not get it
    workspace_marker: str = ""  # a store beside this file belongs to every project below it
    project_prefix: str | None = None  # a project's notes are called by this and its folder's name


class Home(NamedTuple):
    """A place outside the project where a host keeps a store.

    It starts at the folder that `variable` names, or else at `default`. In `path`, `{path}` is the project's path with
    a dash for each sign, and `{name}` is its folder's name, followed by a hash of its origin or path.
    """

    variable: str = ""  # of the environment
    default: str = ""  # relative to the user's home folder
    path: str = ""
    json_key: str = ""  # this key of the host's settings names the store; `path` is the user's settings file
    slug_variable: str = ""  # replaces `{path}`, if `variable` is set too
    overrides: bool = False  # if the variable is set, the homes after this one do not count
    # Whether a store there has this profile: always, only if its content shows it, or it may have any.
    profile: Literal["always", "if evident", "any"] = "always"
    without_git: str = ""  # stands for `path` in all folders outside git; with no `path`, only those have this home
    names_index: bool = False  # the variable and the default name the store's index, not its folder


class Host(NamedTuple):
    """An agent that loads its store's index itself, and runs `memlint context` when a session starts."""

    policy_settings: tuple[str, ...]  # the settings files, strongest first; the user's own comes last
    local_settings: str  # in the project
    shared_settings: str  # checked in, so it may not name a store
    enabled_key: str
    off_variable: str
    hook_characters: int  # of a hook's output, in UTF-16 units
    subagent_stores: str  # a glob, in the project or the home folder
    named_files: tuple[str, ...]  # globs there for what else a wikilink may name, such as skills


class Wiki(NamedTuple):
    """Pages that are named after their titles: `[[Some Title]]` means `some-title.md`."""

    folder: str
    links_key: str  # of the frontmatter; the host copies a page's links there
    slug_length: int


class LinkSyntax(NamedTuple):
    """A host's own way to name a note."""

    marker: str  # the end of the root's path in that host's stores
    pattern: str  # its group is the note's name in the store, with or without `.md`
    explained_in: str  # the host's own note, whose references are samples


class Profile(NamedTuple):
    name: str
    roles: tuple[tuple[str, Role | None], ...]  # the first glob that matches; None: not part of the store
    markers: tuple[str, ...] = ()  # globs for the end of the root's path
    evidence: Evidence | None = None
    schema: str | None = None  # of a note's frontmatter, in `schemas/`; with one, frontmatter is required
    state_schemas: tuple[tuple[str, str], ...] = ()
    severity: Mapping[str, str] = {}
    not_logs: tuple[str, ...] = ()  # files named after something else, so `log.md` is no log there
    plugin_reader: bool = False  # frontmatter is read line by line, not as YAML
    limited_fields: tuple[str, ...] = ()
    receipts: bool = False  # every `PR#N` must stay in its file
    repos_folder: str | None = None
    index_limits: tuple[IndexLimit, ...] = ()
    cold_index: str | None = None
    one_fact_per_file: bool = False  # and no content in the index
    wikilinks: bool = False
    wiki: Wiki | None = None
    link_syntax: tuple[LinkSyntax, ...] = ()
    orphans: tuple[str, ...] = ()  # the notes that an index must reach
    not_orphans: tuple[str, ...] = ()  # but for these, which the host finds by their names
    routed_folder: str | None = None  # holds a folder for each project that the routing file names
    routing_file: str = ""  # the host's own, relative to the user's home folder
    sessions_folder: str | None = None
    control_state: tuple[str, ...] = ()  # state that points to large payloads instead of holding them
    loading: Loading = Loading()
    homes: tuple[Home, ...] = ()
    host: Host | None = None
    host_locks: tuple[HostLock, ...] = ()
    size_limits: tuple[SizeLimit, ...] = ()
    entry_separator: str = ""  # a line that holds only this parts the entries
    data_comments: str = ""  # a pattern for the comments that the host reads; they and their entries are never changed
    refused_in_comments: tuple[str, ...] = ()  # the host loads no entry that has a comment with one of these words
    own_format: bool = False  # any other profile would damage it, so it is known inside other stores too
    ignored_by_design: bool = False  # .gitignore hides the store in part or whole, so it does not apply


# Logs by design, in any store. So is all in an archive folder.
LOGS = (
    "**/progress.md", "**/log.md", "**/history*.md", "**/changelog.md", "**/session?log.md", "**/worklog.md",
    "**/work?log.md", "**/devlog.md", "**/[12][0-9][0-9][0-9]?[01][0-9]?[0-3][0-9].md",
    "**/[12][0-9][0-9][0-9][01][0-9][0-3][0-9].md", "**/daily/**", "**/journal/**",
)  # fmt: skip
# These too, though the folder may be the store's root.
SESSION_LOGS = f"**/memory/{_DATED}"
# Files that hold a log in one section, and the words of that section's heading.
LOG_SECTIONS = {"**/active*context.md": "(?i){log: recent work}"}
# What describes a project is not its memory, even beside a store.
PROJECT_DOCS = (
    "**/readme*.md", "changelog*.md", "contributing.md", "license*.md", "security.md", "code_of_conduct.md",
    "agents.md", "claude.md", "gemini.md",
)  # fmt: skip

# Files that may list a store's notes, whatever their role.
LISTINGS = ("**/memory.md", "**/index.md", "**/_index.md", "**/memory?index.md", "**/00?index.md", "**/readme.md")

# Where projects keep a store whose folder name alone does not give it away.
USUAL_FOLDERS = ("memory", ".memory", "opencode-memory", "app_data/opencode-memory", "wiki")
# The comments that the host writes into a new notepad.
NOTEPAD_TEMPLATE = r"<!--\s*+(?:Auto-managed by OMC|ALWAYS loaded|Session notes|User content)"
# Of an artifact's descriptor, in any state file.
DESCRIPTOR_SCHEMA = "omc-descriptor"

_TOPIC_FIELDS = (frozenset({"name", "description"}), frozenset({"name", "type"}))

OPENCODE = Profile(
    name="opencode",
    roles=(("**/index.md", Role.INDEX), ("*.md", Role.PAGE), ("**/*.md", Role.NOTE)),
    evidence=Evidence(
        folders=("repos", "technical", "preferences", "people", "workflows", "snippets", "notes"),
        layout="repos/*.*/*/*.md",
        fields=(
            frozenset({"importance", "title"}),
            frozenset({"importance", "summary"}),
            frozenset({"importance", "tags"}),
            frozenset({"title", "summary", "created", "updated"}),
        ),
    ),
    schema="opencode",
    not_logs=("repos/**",),
    plugin_reader=True,
    limited_fields=("tags", "summary"),
    receipts=True,
    repos_folder="repos",
    loading=Loading(standing=("preferences/**",)),
    homes=(
        Home("OPENCODE_MEMORY_DIR", overrides=True),
        Home("MEMORY_DIR", overrides=True, profile="any"),  # Other tools use this variable too.
        Home(default="opencode-memory"),
        Home("XDG_DATA_HOME", ".local/share", "opencode/opencode-memory"),
        Home(default=".local/share/opencode/opencode-memory"),
    ),
)
CLAUDE = Profile(
    name="claude",
    roles=(
        ("memory.md", Role.INDEX),
        ("memory-cold.md", Role.COLD_INDEX),
        ("**/memory.md", Role.PAGE),
        ("**/readme*.md", Role.PAGE),
        ("**/claude.md", Role.PAGE),
        ("**/agents.md", Role.PAGE),
        ("soul.md", Role.OTHER),
        ("**/*.md", Role.NOTE),
    ),
    markers=(".claude/memory", ".claude/projects/*/memory", ".claude/agent-memory*/*"),
    evidence=Evidence(
        index_file="MEMORY.md",
        fields=_TOPIC_FIELDS,
        types=("user", "feedback", "project", "reference"),
        signs=(Sign("MEMORY.md", "MEMORY-cold.md", is_weak=True),),
    ),
    schema="claude",
    severity={"frontmatter-missing": "warning"},
    index_limits=(IndexLimit("memory.md", 200, 25_000),),
    cold_index="MEMORY-cold.md",
    one_fact_per_file=True,
    wikilinks=True,
    orphans=("**/*.md",),
    not_orphans=("**/readme*.md", "**/claude.md", "**/agents.md", "logs/**"),
    loading=Loading(project_prefix="project_"),
    homes=(
        Home("CLAUDE_CONFIG_DIR", ".claude", "settings.json", json_key="autoMemoryDirectory"),
        Home("CLAUDE_CONFIG_DIR", ".claude", "projects/{path}/memory", slug_variable="CLAUDE_CODE_PROJECT_DIR_NAME"),
    ),
    host=Host(
        policy_settings=(
            "/etc/claude-code/managed-settings.json",
            "/Library/Application Support/ClaudeCode/managed-settings.json",
            "C:/Program Files/ClaudeCode/managed-settings.json",
        ),
        local_settings=".claude/settings.local.json",
        shared_settings=".claude/settings.json",
        enabled_key="autoMemoryEnabled",
        off_variable="CLAUDE_CODE_DISABLE_AUTO_MEMORY",
        hook_characters=10_000,
        subagent_stores=".claude/agent-memory*/*",
        named_files=(
            ".claude/skills/*/SKILL.md",
            ".claude/commands/*.md",
            ".claude/commands/*/*.md",
            ".claude/agents/*.md",
            ".claude/rules/*.md",
            ".claude/memory/*.md",
            ".claude/agent-memory*/*/*.md",
        ),
    ),
)
OMC = Profile(
    name="omc",
    roles=(
        ("notepad.md", Role.NOTEPAD),
        ("notepads/**/*.md", Role.PAGE),
        ("wiki/index.md", Role.INDEX),
        ("wiki/session-log*.md", Role.OTHER),
        ("wiki/log.md", Role.OTHER),
        ("wiki/environment.md", Role.OTHER),
        ("wiki/**/*.md", Role.PAGE),
        ("project-memory.json", Role.STATE),
        ("state/**/*.json", Role.STATE),
        ("prompts/*-status-*.json", Role.STATE),
        ("**/*.md", Role.OTHER),
    ),
    markers=(".omc",),
    state_schemas=(("project-memory.json", "omc-project-memory"),),
    wiki=Wiki("wiki", "links", 64),
    sessions_folder="state/sessions",
    control_state=("state/**", "prompts/**"),
    host_locks=(HostLock("notepad.md"), HostLock("project-memory.json"), HostLock("wiki/**", "wiki/.wiki-lock.lock")),
    ignored_by_design=True,
    homes=(
        Home("OMC_STATE_DIR", path="{name}", without_git="non-git", overrides=True),
        Home(default=".", without_git=".omc"),
    ),
    loading=Loading(workspace_marker=".omc-workspace"),
)
TREE = Profile(
    name="tree",
    roles=(
        ("memory.md", Role.INDEX),
        ("wiki/**/_archive/**/*.md", Role.OTHER),
        ("wiki/**/journal/**/*.md", Role.OTHER),
        ("wiki/**/memory.md", Role.INDEX),
        ("wiki/**/index.md", Role.INDEX),
        ("wiki/**/*.md", Role.PAGE),
        ("projects.json", Role.STATE),
        ("wiki/projects.json", Role.STATE),
        ("wiki/projects/projects.json", Role.STATE),
    ),
    markers=(".claude-memory-compiler",),
    evidence=Evidence(layout="wiki/projects/*/*.md"),
    state_schemas=(("**/projects.json", "tree-routes"),),
    severity={"index-size": "warning"},
    index_limits=(
        IndexLimit("wiki/projects/_global/memory.md", 20, is_advice=True),
        IndexLimit("wiki/projects/*/**/memory.md", 30, is_advice=True),
        IndexLimit("**/memory.md", 20, is_advice=True),
        IndexLimit("wiki/index.md", 100),
    ),
    wikilinks=True,
    orphans=("wiki/**/*.md",),
    not_orphans=(
        "**/readme*.md",
        "**/claude.md",
        "**/agents.md",
        "**/_template*/**",
        "wiki/projects/*/decisions.md",
        "wiki/projects/*/lessons.md",
        "wiki/projects/*/open-questions.md",
    ),
    routed_folder="wiki/projects",
    routing_file=".claude-memory-compiler/projects.json",
    homes=(
        Home("MEMORY_MD", ".claude/projects/memory/MEMORY.md", names_index=True),
        Home("VAULT_DIR", overrides=True),
        Home(default="obsidian-vault", profile="if evident"),
        Home(default=".", profile="if evident"),
        Home(default=".claude-memory-compiler", profile="if evident"),
    ),
    loading=Loading(
        first=("memory.md", "wiki/memory.md", "wiki/projects/memory.md", "wiki/projects/_global/memory.md")
    ),
)
_PROMPTS = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "TOOLS.md", "HEARTBEAT.md", "BOOTSTRAP.md")
_CUT = "its middle is dropped when it loads"
OPENCLAW = Profile(
    name="openclaw",
    roles=(
        ("memory.md", Role.PAGE),
        ("user.md", Role.PAGE),
        ("memory/dreaming/**/*.md", Role.OTHER),
        ("memory/**/*.md", Role.PAGE),
        *((name.lower(), Role.OTHER) for name in (*_PROMPTS, "BOOT.md", "DREAMS.md")),
    ),
    markers=(".openclaw/workspace", ".openclaw/workspace-*"),
    evidence=Evidence(
        signs=(
            *(Sign("SOUL.md", name) for name in ("MEMORY.md", "USER.md", f"memory/{_DATED}")),
            *(Sign("MEMORY.md", name) for name in ("IDENTITY.md", "HEARTBEAT.md", "DREAMS.md")),
            Sign("MEMORY.md", f"memory/{_DATED}", is_weak=True),
        )
    ),
    size_limits=(
        SizeLimit("memory.md", 20_000, _CUT, utf16=True, shared_with=(*_PROMPTS, "USER.md"), total=60_000),
        SizeLimit("user.md", 4_000, _CUT, utf16=True),
    ),
    data_comments=r"(?i)(?:trigger|importance|project|observed|status)\b|openclaw",
    loading=Loading(first=("user.md", "memory.md"), for_projects=False),
    own_format=True,
)
_REFUSED = "the agent can add nothing to it"
HERMES = Profile(
    name="hermes",
    roles=(("memory.md", Role.PAGE), ("user.md", Role.PAGE)),
    markers=(".hermes/memories", ".hermes/profiles/*/memories"),
    evidence=Evidence(
        signs=(
            *(Sign(name, text=r"(?m)^[ \t]*§[ \t]*$") for name in ("MEMORY.md", "USER.md")),
            *(Sign(name, f"{name}.lock", is_weak=True) for name in ("MEMORY.md", "USER.md")),
        )
    ),
    size_limits=(
        SizeLimit("memory.md", 2_200, _REFUSED, setting=("../config.yaml", "memory", "memory_char_limit")),
        SizeLimit("user.md", 1_375, _REFUSED, setting=("../config.yaml", "memory", "user_char_limit")),
    ),
    entry_separator="§",
    refused_in_comments=("ignore", "override", "system", "secret", "hidden"),
    host_locks=(HostLock("memory.md", kind="flock"), HostLock("user.md", kind="flock")),
    loading=Loading(for_projects=False),
    own_format=True,
)
CODEX = Profile(
    name="codex",
    roles=tuple(
        (glob, Role.OTHER)
        for glob in ("memory.md", "memory_summary.md", "raw_memories.md", "rollout_summaries/**/*.md", "**/*.md")
    ),
    markers=(".codex/memories",),
    evidence=Evidence(
        signs=(
            Sign("memory_summary.md", text=r"\Av1[ \t]*(?:\n|\Z)"),
            Sign("memory_summary.md", "raw_memories.md"),
            Sign("MEMORY.md", "raw_memories.md"),
            Sign("MEMORY.md", "rollout_summaries"),
            Sign("MEMORY.md", text=r"\A\s*# Task Group:"),
        )
    ),
    loading=Loading(for_projects=False),
    own_format=True,
)
GENERIC = Profile(
    name="generic",
    roles=(
        ("skills/*/**/*.md", Role.OTHER),
        ("**/memory.md", Role.INDEX),
        ("**/*.md", Role.PAGE),
        ("**/*.markdown", Role.PAGE),
    ),
    markers=(
        "memory?bank", "memorybank", ".memory?bank", ".memorybank", "_memory?bank", ".serena/memories",
        ".sisyphus/notepads", ".gemini/tmp/*/memory",
    ),
    evidence=Evidence(
        index_file="MEMORY.md",
        fields=_TOPIC_FIELDS,
        fields_are_optional=True,
        signs=tuple(Sign("MEMORY.md", name, is_weak=True) for name in (_DATED, "USER.md")),
    ),
    link_syntax=(
        LinkSyntax(
            ".serena/memories",
            r"""(?:`mem:|\bread_memory\(["'])(?!global/)(\w[\w./-]*+)(?=[`"'])""",
            explained_in="memory_maintenance.md",
        ),
    ),
)  # fmt: skip

# In the order in which a folder is tried.
PROFILES = {profile.name: profile for profile in (OMC, TREE, CODEX, HERMES, OPENCLAW, OPENCODE, CLAUDE, GENERIC)}
# For files that lie in no store.
DEFAULT_PROFILE = GENERIC
# The profiles that have `homes`. Their stores load in this order.
WITH_HOMES = tuple(PROFILES[name] for name in sorted(PROFILES) if PROFILES[name].homes)
FRONTMATTER_SCHEMAS = tuple(profile.schema for profile in PROFILES.values() if profile.schema)
