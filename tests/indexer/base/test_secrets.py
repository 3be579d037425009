"""Every fake credential here is put together at run time, so that no scanner takes it for a real one."""

import base64
import json
import random
import re
import shutil
import string
import subprocess
import zlib
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sourcebook_indexer.base.secrets import mask_secrets
from tests.benchmarks.planted_secrets import planted_secrets
from tests.support import WINDOWS, link_folder, serving, sourcebook, write_tree


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def masked(text):
    return mask_secrets(text.encode()).decode()


TOKENS = [
    "ghp_" + noise(36),
    "ghs_" + "A1b2Zq" * 6,
    "xai-" + noise(80),
    "r8_" + noise(37),
    "7391028465:AA" + noise(33),
    "github_pat_" + noise(22) + "_" + noise(59),
    "glpat-" + noise(20),
    "AKIA" + noise(16, string.ascii_uppercase + "234567"),
    "sk-" + noise(48),
    "sk-proj-" + noise(40) + "_-" + noise(60),
    "sk-ant-api03-" + noise(93) + "AA",
    "xoxb-" + noise(12, string.digits) + "-" + noise(24),
    "sk_live_" + noise(24),
    "AIza" + noise(35),
    "hf_" + noise(34, string.ascii_letters),
    "npm_" + noise(36),
    "pypi-AgEIcHlwaS5vcmc" + noise(70),
    "eyJ" + noise(17) + ".eyJ" + noise(40) + "." + noise(43),
]
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
KEY_BODY = base64.b64encode(random.Random(1).randbytes(205)).decode()
KEY_LINES = [KEY_BODY[start : start + 64] for start in range(0, len(KEY_BODY), 64)]
KEY = [BEGIN, *KEY_LINES, END]


@pytest.mark.parametrize("token", [*TOKENS, base64.b64encode("\n".join(KEY).encode()).decode()], ids=len)
def test_a_token_is_masked_and_its_surroundings_stay(token):
    assert masked(f'a\ntoken = "{token}"  # é\nb') == 'a\ntoken = "[REDACTED]"  # é\nb'
    assert masked(rf'"token:\n{token}"') == r'"token:\n[REDACTED]"'


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("aws_secret_access_key = {}", noise(20) + "/+" + noise(18)),
        ('{{"SecretAccessKey": "{}"}}', noise(40)),
        ("https://hooks.slack.com/services/T01AB/B02CD/{}", noise(24)),
        ("AccountKey={};", noise(86) + "=="),
        ("postgres://app:{}@db.internal/shop", "k7" + noise(12)),
        ("redis://:{}@cache:6379", "Tr0ub4dor%263"),
        ("https://x-access-token:{}@github.com/a/b", TOKENS[0]),
        ("https://oauth2:{}@gitlab.com/a/b", "glpat-" + noise(20, string.ascii_letters)),
        ("https://{}@github.com/a/b", TOKENS[0]),
        ("https://{}@dev.azure.com/a/b", noise(52)),
        ("https://{}:x-oauth-basic@gitea.example/a/b", noise(40, "0123456789abcdef")),
        *(("smtp://ada@tea.dev:{}@mail:587/", f"k7Zq{sign}w3Xv9") for sign in "/?,@#"),
        ("https://discord.com/api/webhooks/1093847561029384756/{}", noise(68)),
        ("https://api.telegram.org/bot{}", "7391028465:AA" + noise(33)),
        ('EMAIL_PASSWORD = "{}"', "qzkv wxjm bplt hgfd"),
        ('password = "{}"', "Winter2031!"),
        ("DB_PASSWORD={}", "Harbour#Lights77"),
        ("ansible_become_pass: {}  # on every host", "walnut-lisbon-autumn"),
        ('passphrase = "{}"', "granite walnut harbour lisbon"),
        ("JWT_SECRET={}", "autumn8239"),
        ("ADMIN_PASSWORD={}", "Admin@2031"),
        ('LICENSE_KEY = "{}"', "X7K2P-9QW4R-M3ZT8-B6VN1"),
        ('secret = "{0}"\nnote = "rotate {0} soon"', noise(24)),
    ],
)
def test_a_labelled_secret_is_masked_and_its_label_stays(template, secret):
    assert masked(template.format(secret)) == template.format("[REDACTED]")


@pytest.mark.parametrize(
    "write",
    [
        "\n".join,
        lambda lines: "key: |\n" + "".join(f"    {line}\n" for line in lines),
        lambda lines: "".join(f"// {line}\n" for line in lines),
        lambda lines: " +\n".join(f'\t"{line}\\n"' for line in lines),
        lambda lines: "".join(f'pem.append("{line}");\n' for line in lines),
        lambda lines: json.dumps({"private_key": "\n".join(lines)}),
        " ".join,
        lambda lines: "\n".join(
            [lines[0], "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0F1E2D3C4B5A6978", "", *lines[1:]]
        ),
    ],
)
def test_each_line_of_a_private_key_is_masked_however_it_is_written(write):
    assert masked(write(KEY)) == write([BEGIN, *["[REDACTED]"] * len(KEY_LINES), END])


def test_a_wrapped_literal_is_masked_to_its_last_line():
    wrapped = 'signing_key = """\n{}\n"""\nnext_setting_of_the_module = 1\n'
    assert masked(wrapped.format("\n".join(KEY_LINES))) == wrapped.format(
        "\n".join(["[REDACTED]"] * len(KEY_LINES))
    )


def test_a_key_that_is_cut_short_or_has_escaped_slashes_is_masked():
    assert masked(f"{BEGIN}\n{KEY_LINES[0]}\nprint(1)") == f"{BEGIN}\n[REDACTED]\nprint(1)"
    escaped = json.dumps("\n".join(KEY)).replace("/", "\\/")
    assert json.loads(masked(escaped)).split("\n")[1:-1] == ["[REDACTED]"] * len(KEY_LINES)


@pytest.mark.parametrize(
    "text",
    [
        f'if pem.startswith("{BEGIN}"):\n    body = parse(pem)\nfooter = "{END}"',
        f'HEADER = "{BEGIN}"\n{"/" * 70}\nFOOTER = "{END}"',
        f'HEADER = "{BEGIN}"\nclass AbstractPrivateKeyPemDecoderFactoryBeanProvider: pass',
        f"{BEGIN}\n...\n{END}",
        f"{BEGIN}\nMIIEvQIBADANBg...\n{END}",
        f"{BEGIN}\n{'X' * 64}\n{END}",
        "\n".join(KEY).replace("RSA PRIVATE KEY", "CERTIFICATE"),
        "ghp_" + "x" * 36,
        "AKIAIOSFODNN7" + "EXAMPLE",
        "sk-ant-api03-your-api-key-goes-right-here",
        "sk-hunter2",
        "sk-" + noise(30) + "+" + noise(33),
        "task-" + noise(40),
        "hf_hub_download(repo_id) and npm_config_registry",
        "postgres://user:password@localhost/db",
        "postgres://user:mysecretpassword123@localhost/db",
        "amqp://guest:${RABBIT_PASSWORD_1}@host",
        "amqp://guest:$PASSWORD_2@host",
        "https://user:<token1234>@host",
        "http://localhost:8080/users/@me",
        "secretAccessKey = resolveSecretAccessKeyFromEnvironmentOrProfile(o)",
        "docker://python:3.11-slim@sha256:" + noise(64, "0123456789abcdef"),
        "token-service: acme/tokens@sha256:" + noise(64, "0123456789abcdef"),
        "ASIAPACIFIC" + "SOUTHEAST",
        "hf_" + "AutoModelForSequenceClassificationWrapper",
        "glpat-" + "your-personal-access-token",
        'api_key = "YOUR_API_KEY_2"',
        'password = "Password123!"',
        "password = newPassword2",
        '<code>secrets</code></a>: <a class="reference" href="#whatsnew36-pep506">',
        'token_section = "#grammar-try1_stmt"',
        "at ExampleKt$main$1$deferred$1.invokeSuspend(Example.kt:25)",
        "pass the ``UV_UDP_IPV6ONLY`` flag",
        f'<assemblyIdentity publicKeyToken="{noise(16, "0123456789abcdef")}" />',
        'key = "ECDHE-ECDSA-AES256-GCM-SHA384"',
        'token_pattern = "[A-Za-z0-9._~+/-]+=*"',
        f'public_key = "{noise(44)}"',
        f'login(token=token, request_id="{noise(32)}")',
        'autocomplete: "username" | "new-password" | "one-time-code" | "organization"',
        '"password": "must have eight characters"',
        'password_file = "db2-password.txt"',
        'conn = connect("db-prod-01", "app_user2", password, "shop")',
        'cipher = Cipher.getInstance("AES/CBC/PKCS5Padding")',
        "--- PASS: TestOutputWithSubtest/sub_test2 (0.00s)",
        "func check(pass *analysis.Pass, g *cfg.CFG) {",
        '{token.INT, "0xcafef00d", "0xcafef00d"},',
        "https://user:password@host.example:8000/path?query#fragment",
        "https://play.example/?edition=2021&gist=" + noise(32, "0123456789abcdef"),
        "golang.org/x/oauth2 " + noise(40, "0123456789abcdef"),
        f'ciphertext := decode("{noise(64)}")',
        "withXsrfToken: validators.spelling('withXSRFToken')",
        "const mysql = require('mysql2/promise')",
        'r"^(?P<scheme>.*?)://(?P<public_key>.*?):(?P<secret_key>.*?)@(?P<host>.*?)"',
        "equal(path, ['auth', 'password'], 'censor receives correct path')",
        "Fix the token parser, broken since " + noise(40, "0123456789abcdef"),
        "Authorization: Basic " + base64.b64encode(b"user:password").decode(),
    ],
)
def test_placeholders_and_code_that_names_a_secret_stay(text):
    assert masked(text) == text


@given(st.lists(st.sampled_from([*TOKENS, *KEY, "\n", "\n", " ", "é", "://a:", "@", "\\n"])).map("".join))
def test_masking_keeps_every_line(text):
    assert masked(text).count("\n") == text.count("\n")


def places(name):
    """Ways to write a secret, with `§` for it."""
    return Path(__file__).with_name(name).read_text(encoding="utf-8").split("\n----\n")


@pytest.mark.parametrize("password", ["Granite6553", "Juniper#684", "Harbour27!", noise(20)])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_password_that_a_person_chose_is_masked_in_any_syntax(password, line_end):
    texts = [f"{place.strip()}\n".replace("\n", line_end) for place in places("password_places.txt")]
    assert [masked(text.replace("§", password)) for text in texts] == [
        text.replace("§", "[REDACTED]") for text in texts
    ]


def test_secrets_in_a_minified_line_are_masked():
    code = "function a(b){return b.key+1};" * 200
    line = f'{code}c={{apiKey:"§"}};{code}d={{password:"¶"}};{code}e("{TOKENS[0]}");{code}'
    expected = re.sub(f"§|¶|{TOKENS[0]}", "[REDACTED]", line)
    assert masked(line.replace("§", noise(1200)).replace("¶", "Granite6553")) == expected


def test_grep_shows_none_of_the_planted_secrets(tmp_path):
    planted = planted_secrets(0)
    # A bundle leaves out some files for their names, which would hide a leak from this test.
    files = {f"pot{number}.c": text for number, (_, text, _) in enumerate(planted)}
    sourcebook("index", write_tree(tmp_path / "teapot", files), "--out", tmp_path / "bundle")
    shown = "".join(
        sourcebook("grep", ".", "--glob", glob, "--limit", 200, "--index", tmp_path / "bundle").stdout
        for glob in ("pot*[0-2].c", "pot*[3-5].c", "pot*[6-9].c")
    )
    assert all(name in shown for name in files)
    assert [secret for _, _, secret in planted if secret.splitlines()[0][-12:] in shown] == []


def test_a_random_literal_under_a_secret_name_is_not_served_in_any_syntax(tmp_path):
    letters = string.ascii_letters + string.digits
    spellings = [
        (letters, 20),
        (letters + "+/", 40),
        ("0123456789abcdef", 32),
        (string.ascii_lowercase + "0123456789", 32),
    ]
    chance = random.Random(0)
    files, expected = {"README.md": "# Teapot\n"}, []
    for number, place in enumerate(places("places.txt")):
        secrets = ("".join(chance.choices(alphabet, k=length)) for alphabet, length in spellings)
        files[f"pot{number:03}.c"] = "".join(
            f"{place.strip().replace('§', secret)}\n\n" for secret in secrets
        )
        expected += [
            line.strip() for line in place.replace("§", "[REDACTED]").split("\n") if "[RED" in line
        ] * 4
    sourcebook("index", write_tree(tmp_path / "teapot", files), "--out", tmp_path / "bundle")
    with serving("--index", tmp_path / "bundle") as server:
        served = "".join(server.http.get(f"/help/raw/{name}").text for name in files)
    assert [line.strip() for line in served.split("\n") if "[RED" in line] == expected


def readable_forms(bundle):
    """Every byte that a bundle stores, as it lies on disk and with each zlib stream in it unpacked."""
    for file in filter(Path.is_file, bundle.rglob("*")):
        data = file.read_bytes()
        yield data
        for header in re.finditer(rb"\x78[\x01\x5e\x9c\xda]", data):
            with suppress(zlib.error):
                yield zlib.decompressobj().decompress(data[header.start() :])


def test_no_secret_in_a_tree_reaches_any_byte_of_its_bundle(tmp_path):
    # Search stores words in lower case and splits them at digits, which would hide a leak from this test.
    secret = noise(40, "bcdfghjkmnpqrtvw")
    token = f"ghp_{secret}"
    private = """
        .env .env.production deploy/prod.env .envrc config.yaml docs/live.yml settings.json app.toml app.ini
        tls/server.key tls/server.pem id_ed25519 .ssh/config .aws/credentials .netrc .npmrc secrets.txt
        docs/api_keys.txt terraform.tfstate ignored.py ../outside/notes.md
    """
    notebook = {"nbformat": 4, "cells": [{"cell_type": "code", "source": [f"key = '{token}'\n"]}]}
    files = dict.fromkeys(private.split(), f"The password is set to {secret}\n") | {
        ".gitignore": "ignored.py\n",
        "README.md": f"---\ntitle: {token}\n---\n# {token}\n\nSamovar. [{token}](https://x.example/{token})\n",
        "docs/wide.md": f"# Keys\r\n\r\n{token}\r\n".encode("utf-16"),
        "docs/tour.ipynb": json.dumps(notebook),
        "config.example.yaml": f"# Such as {token}\ntoken: {token}\n",
        "pot.py": f'def pour(key="{token}"):\n    """Uses {token}."""\n',
        "tls.py": f'KEY = """{BEGIN}\n{secret * 2}\n{END}"""\n',
        "requirements.txt": f"--extra-index-url https://ci:7{secret}@pypi.example/simple\n",
        "package.json": json.dumps({"dependencies": {"lid": f"git+https://7{secret}@git.example/lid"}}),
        "sourcebook.yaml": f"docs: {{url: 'https://me:{secret}@tea.example/'}}\n",
    }
    root = write_tree(tmp_path / "teapot", files)
    link_folder(root / "doc", tmp_path / "outside")
    for name, target in () if WINDOWS else [("notes.md", "../outside/notes.md"), ("env.md", ".env")]:
        (root / name).symlink_to(target)
    for arguments in (["init"], ["remote", "add", "origin", f"https://me:{secret}@github.com/acme/teapot"]):
        if shutil.which("git"):
            subprocess.run(["git", "-C", root, *arguments], check=True, capture_output=True)

    done = sourcebook("index", root, "--out", tmp_path / "bundle")
    stored = [done.stdout.encode(), *readable_forms(tmp_path / "bundle")]
    assert sum(b"samovar" in data.lower() for data in stored) >= 3  # snapshot, index and parse cache
    assert [data for data in stored if secret[:16].encode() in data.lower().replace(b"\0", b"")] == []


@pytest.mark.parametrize(
    "line",
    ['request.setValue("{}", forHTTPHeaderField: "Authorization")', 'setopt(CURLOPT_USERPWD, "ann:{}");'],
)
def test_a_secret_is_masked_beside_its_header_or_its_account(line):
    assert noise(24) not in masked(line.format(noise(24)))


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ('setopt(CURLOPT_USERPWD, "ann:{}");', "Oolong41!"),
        (r"net use T: \\pantry\tea /user:HOME\ann {} /persistent:no", "OolongLeaf41"),
        ("teactl join pot:6443 --token {} --quiet", "mnbvcx.qwrtpsdfgh4klzxc"),
    ],
)
def test_a_password_is_masked_after_its_account_or_its_flag(line, secret):
    assert masked(line.format(secret)) == line.format("[REDACTED]")
