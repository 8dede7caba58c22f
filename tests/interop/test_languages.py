"""Go, TypeScript and PHP. `make interop` builds the clients, then runs this."""

import re
import shutil
import subprocess

import pytest

from installing import ROOT, output_of
from walkthrough import follow, page

HERE = ROOT / "tests/interop"
CLIENTS = {"Go": "go/build/client", "TypeScript": "node typescript/build/main.js", "PHP": "php php/main.php"}
SECTIONS = {section.partition("\n")[0]: section for section in re.split("^## ", page("languages.md"), flags=re.M)}


@pytest.mark.parametrize("language", CLIENTS)
def test_the_client_conforms(language):
    report = output_of(f"python ../conformance/runner.py --without-legacy -- {CLIENTS[language]}", HERE)
    assert re.search(r"^[1-9]\d* passed, 0 failed$", report, re.M)


@pytest.mark.parametrize("language", CLIENTS)
def test_the_page_leads_to_a_first_message(language, tmp_path):
    follow(SECTIONS[language], tmp_path)


def test_the_page_has_no_other_code():
    assert [title for title, section in SECTIONS.items() if "```" in section] == list(CLIENTS)


@pytest.mark.parametrize(
    ("missing", "remedy"),
    [("go", "go.dev"), ("node", "nodejs.org"), ("protoc", "install protobuf-compiler"), ("php", "install php-cli")],
)
def test_a_missing_toolchain_fails_and_says_what_to_install(missing, remedy, tmp_path):
    (tmp_path / missing).symlink_to(shutil.which("false"))
    command = ["sh", "-c", 'PATH="$0:$PATH" make', tmp_path]
    result = subprocess.run(command, cwd=HERE, capture_output=True, text=True)
    assert result.returncode != 0
    assert remedy in result.stderr
