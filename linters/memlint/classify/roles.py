"""Gives each clause of a stamped entry a role by its grammar. Patterns are over the tags of `grammar` and `clauses`."""

from enum import Enum

from memlint.classify.clauses import Clause
from memlint.classify.figures import has_figure, is_bare
from memlint.classify.patterns import compiled

_STATEMENT = frozenset("ESn")
_SENTENCE_GAPS = frozenset(".;:—•")


class Role(Enum):
    EVENT = "says that work was done"
    DOUBTFUL_EVENT = "could also be a fact, and needs a second clause that reports"
    WRAP_UP = "gives a figure or closes the work: `merged`, `CI green`"
    TITLE = "names work without a verb: `settings page redesign`"
    DETAIL = "has no verb and states nothing"
    OTHER = "may hold knowledge"


def _is_wrap_up(clause: Clause, reported: bool) -> bool:
    if reported or clause.has("01%"):
        figures = clause.figures
        if reported and is_bare(figures):
            is_open_problem = "f" in figures and clause.has("G") and not clause.has("N0")
            return not is_open_problem
        if clause.unknown <= 3 and not clause.has("lSb") and has_figure(clause.words, figures):
            return True
    if reported and clause.is_about_process:
        return True
    if not clause.has("Ff#h✅N") or clause.has("lSJ") or (clause.has("E") and clause.unknown):
        return False
    if clause.has("N"):
        is_all_clear = clause.matches("^[aQ&]?N[^F]*$|N$") and not clause.has("E0") and len(clause.tags) <= 5
        return reported and is_all_clear and clause.has("QLWIZF")
    if reported:
        return clause.unknown <= 2 and (clause.has("Q#hv") or len(clause.tags) <= 5) and not clause.may_have_verb
    return clause.has("Ff") and clause.has("Q#hv") and clause.has("F#hAv") and not clause.unknown


def _unspaced_role(clause: Clause, reported: bool) -> Role | None:
    """Chinese marks a finished action with 了 or 已, but a report may leave them out."""
    if clause.matches("^[A&wan]*V") and "f" in clause.marks[-1:]:
        return Role.EVENT
    if clause.has("E") or clause.matches("^[x`][0v]"):  # Python 3.12 移除了…
        return Role.OTHER
    if clause.matches("D|[VFf]A|A[^r]{0,8}[VFf]|^[&n]*A[^VFf]*$|(?:^[&n]*|[VF].*&)[xzJ]{1,2}A."):
        is_state = (clause.has("lG") and not clause.matches("D|[VFf]A")) or clause.matches("^A[VFf]r")
        return Role.OTHER if is_state else Role.EVENT
    if not clause.has("VF"):
        return None
    if clause.has("SJlb") or clause.matches(
        "G$|→.*[VF]|[VF].*→[xV]|[^pV]0x|V.*[^V]p[x`/]+[VfFW]|^V.*[x`]f[x`]|^Vx{1,2}p[`/]x"
    ):
        return Role.OTHER
    if clause.opens_ambiguously and not reported:
        has_object = (clause.marks.endswith("d") and not clause.has("p")) or clause.matches("[`/v0QLW]$|^Vp|p[x`]$")
        return Role.EVENT if has_object else Role.DOUBTFUL_EVENT
    if clause.matches("^[&nwai]*[VF]|^[&n]*[pe].*V|F$"):
        return Role.OTHER if not reported and clause.matches("^V[^p]*x{2}e[^`v0]") else Role.EVENT
    if "c" in clause.marks[1:5] and not clause.has("rN"):  # 登录页增加验证码
        return Role.EVENT
    is_title = clause.matches("^[^p]*V$|V(?:[pe]|[v`0/]+$)")
    return Role.TITLE if is_title or reported else None


def _spaced_role(clause: Clause, reported: bool, terse: bool) -> Role | None:
    """`terse` allows the bare verbs of a commit subject: `add X`, `handle Y`."""
    main = clause.tags.partition("R")[0]
    if not _STATEMENT.isdisjoint(main):
        return Role.EVENT if clause.matches("^[^ESn]+En[DF]$") else Role.OTHER
    if "v" in clause.marks[1:] and not clause.has("R") and clause.marks[0] != "v":
        verb_at = clause.marks.index("v")
        if clause.tags[verb_at - 1 : verb_at] not in tuple("pa&D"):  # archived projects count toward…
            return Role.OTHER
    # A second verb with its own subject: `confirmed that…`, `as it misses events`, `after the job failed`.
    if clause.has("Rkbq") and clause.matches("^[^xsmzQLKW`/]*[DFP]R|k[aox`]{1,3}[sZ][^p&]|b[aox`]{1,3}[GP]|q[ESsZ]"):
        return Role.OTHER
    if clause.tags[0] in "DF" or clause.matches("^[✅&imHw#]*[DF]"):
        # implemented via…, tested on Linux only, fixed seeds make the…
        if (clause.tags[:2] == "Db" and clause.marks[0] == "s") or clause.matches("l$|^.[sZ]Ja"):
            return Role.OTHER
        if not clause.opens_ambiguously:
            return Role.EVENT
        if clause.matches("^.[xm`]?[sQLz](?:[JI].|N|x[aP])"):  # deleted users stay in…
            return Role.OTHER
        is_subject = clause.matches("^.[sQL]x{1,2}[pbmJ]") and clause.words[1].endswith("s")
        return Role.DOUBTFUL_EVENT if is_subject else Role.EVENT
    if clause.matches("^[&imH]*P"):
        is_doubtful = len(clause.tags) == 1 or clause.has(
            "lJN" if reported or not clause.words[0].isascii() else "lJNb0"
        )
        if is_doubtful or clause.may_have_verb or ":" in clause.gap or (clause.gap and not reported):
            return Role.OTHER
        # An unlisted verb with a value, as in "left `strict` off", may record a setting that still holds.
        is_setting = not reported and clause.matches("[`0v]|^P[pb]" if clause.words[0].isascii() else "[`0v]")
        return Role.DOUBTFUL_EVENT if is_setting else Role.EVENT
    if verb := compiled["(?<![pa])[DF]|(?<=w)P"].search(main):
        return _subject_first_role(clause, verb.start())
    if terse and clause.matches("^&?[IJZ]"):
        return Role.EVENT
    if clause.matches("^[aQ#]{0,2}Z[^p&]") and (clause.tags[0] == "Z" or "t" in clause.marks[:2]):
        is_habit = not clause.words[0].isascii() and not clause.words[0].endswith("т")  # обновляем, обновляется
        return Role.OTHER if is_habit or clause.has("lbNJ") else Role.EVENT
    if clause.words[1:2] == ["of"] and clause.tags[0] == "I":  # overhaul of…
        return None
    if clause.marks[0] == "c" and not reported and len(clause.tags) > 1:
        return _order_role(clause)
    return None


def _order_role(clause: Clause) -> Role:
    """`Add rate limiting` is a pull request's title; `add new routes to the router` is advice."""
    is_habit = clause.has("bNRJz") and clause.words[0] != "fix" and not clause.matches("^[^bNRJ]*z[xsm]?$")
    if is_habit or clause.has("li") or clause.matches("^Ij[sQL]") or clause.may_have_verb:
        return Role.OTHER
    return Role.DOUBTFUL_EVENT if clause.opens_ambiguously else Role.TITLE


def _subject_first_role(clause: Clause, verb: int) -> Role:
    """`The page was added` is a report; `upstream removed the flag` and `auth implemented via JWT` are facts."""
    before, after = clause.tags[:verb], clause.tags[verb + 1 :]
    if (clause.has("lN") and "w" not in before) or (clause.has("l") and ":" in clause.gap):
        return Role.OTHER
    if "w" in before or ("t" in clause.marks[:2] and len(before) <= 2):
        return Role.EVENT
    if before[0] == "p":
        return Role.OTHER if "0" in before or "v" in before else Role.EVENT
    if after[:1] not in ("", "p", "b", "&", "m", "F", "D", "→") or clause.may_have_verb:
        return Role.OTHER
    is_state = "s" in clause.marks and after[:1] in ("p", "b", "m") and not clause.has("#hv")
    return Role.DOUBTFUL_EVENT if is_state and not clause.has("b") else Role.OTHER if is_state else Role.EVENT


def _is_title(clause: Clause) -> bool:
    """`Export button for reports` names a thing that was made; `Safari blocks the widget` only mentions one."""
    marks = clause.marks
    if len(clause.tags) < 2 or clause.has("→") or (clause.has("b") and marks[0] != "f"):
        return False
    if clause.matches("^[jy]*W(?:[p&]|$)|^j?Ip|[x`/sQ]W(?:[p&]|$)|^[xm`]?Qp") or marks[-1] == "c":
        return True
    if not clause.words[0].isascii() and not clause.unspaced:
        return clause.matches("^[jy]*W") or ("d" in marks[:2] and not clause.matches("/|p.*`"))
    if clause.matches("/|[sz][xsmzP]."):
        return False
    if clause.unspaced:
        return marks[-1] == "d" and clause.unknown <= 3
    head = len(compiled["[p&]"].split(clause.tags, maxsplit=1)[0]) - 1
    return clause.tags[0] == "W" or (0 <= head <= 3 and marks[head] == "d")


def _verbless_role(clause: Clause, reported: bool) -> Role:
    if clause.has("ESwHGlq") or clause.may_have_verb or clause.matches("^[xW]y(?:p|$)|^[^j]*[xm]y$|^&?o"):
        return Role.OTHER
    is_in_list = reported and _SENTENCE_GAPS.isdisjoint(clause.gap)
    if clause.matches("^&?J[a`/]|^&?N.|^&?a.*[sZ]$" if is_in_list else "^&?J|^&?I(?!p)|[0%N=>]|^z$"):
        return Role.OTHER
    if clause.has("nPZ") and not clause.matches("^[^PZn]*[pa]P[xsmz]"):
        return Role.OTHER
    if clause.unspaced and clause.has("NbJ" if reported else "NbJp"):
        return Role.OTHER
    if not reported:
        return Role.OTHER if clause.has("J") else Role.TITLE if _is_title(clause) else Role.DETAIL
    names_work = clause.has("W") or "d" in clause.marks or clause.tags[0] == "e"
    if is_in_list:
        # A Chinese comma starts a clause: lists take 、.
        is_prose = clause.unspaced and not names_work and (clause.unknown > 3 or clause.has("p"))
        return Role.OTHER if is_prose else Role.DETAIL
    if clause.matches("(?<![xsm])z$"):  # migration pending
        return Role.OTHER
    is_list = (clause.following == "," or clause.has("&") or not clause.unknown) and "." not in clause.gap
    # Where verbs show in their endings, a clause without one after a colon only spells out what was done.
    is_list = is_list or (clause.gap == ":" and not clause.unspaced and clause.matches("^[^syz`]{1,3}$"))
    return Role.DETAIL if is_list or _is_title(clause) or clause.matches("^e|^Q.?$") else Role.OTHER


def role_of(clause: Clause, reported: bool, terse: bool) -> Role:
    """`reported` says that an earlier clause named work."""
    if clause.tags[0] in "Rq":
        return Role.DETAIL if clause.tags[0] == "R" and reported and clause.gap == "," else Role.OTHER
    if (clause.tags[0] not in "DV" or not reported) and _is_wrap_up(clause, reported):
        return Role.WRAP_UP
    role = _unspaced_role(clause, reported) if clause.unspaced else _spaced_role(clause, reported, terse)
    return role or _verbless_role(clause, reported)
