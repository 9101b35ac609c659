import pytest

from memlint.system.remote import repo_path, without_password


@pytest.mark.parametrize(
    "url",
    ["https://Host.io/o/r", "https://me:pw@host.io:8443/o/r.git/", "git@host.io:o/r.git", "ssh://git@host.io:22/o/r"],
)
def test_every_form_names_one_repository(url):
    assert repo_path(url) == "host.io/o/r"


@pytest.mark.parametrize(
    "url", ["", "/srv/o/r", "C:/o/r/x", "file:///o/r/x", "https://h/r", "https://h/../r", "ext::a b/c"]
)
def test_what_names_none(url):
    assert repo_path(url) is None


def test_passwords_and_tokens_are_hidden():
    assert without_password("see 'https://me:p@ss/w@h/o/r'") == "see 'https://me:***@h/o/r'"
    assert without_password(f"https://{'t0k' * 10}@h/o/r ssh://git@h/o") == "https://***@h/o/r ssh://git@h/o"
