"""Fills the templates of queries/secrets/ with made-up secrets, so that none is committed."""

import json
import random
import string
from pathlib import Path

TEMPLATES = Path(__file__).parent / "queries" / "secrets"
PLACEHOLDER = "<<SECRET>>"

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "alnum": ALNUM,
    "base32": string.ascii_lowercase + "234567",
    "base64": ALNUM + "+/",
    "base64url": ALNUM + "-_",
    "digits": string.digits,
    "hex": string.digits + "abcdef",
    "letters": string.ascii_letters,
    "lower": string.ascii_lowercase,
    "symbols": ALNUM + "!#$%&()*+-=@^_",
    "upperdigits": string.ascii_uppercase + string.digits,
    # People build the passwords that they choose themselves from words.
    "word": [
        "Autumn",
        "Biscuit",
        "Falcon",
        "Granite",
        "Harbour",
        "Juniper",
        "Lisbon",
        "Mustang",
        "Pepper",
        "Walnut",
    ],
}


def planted_secrets(seed: int, name: str = "planted") -> list[tuple[str, str, str]]:
    """Returns (path, text, secret) for each template. The same seed gives the same secrets."""
    chance = random.Random(seed)
    planted = []
    for line in (TEMPLATES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        secret = ""
        for part in row["secret"]:
            secret += part["prefix"]
            if "alphabet" in part:
                secret += "".join(chance.choices(ALPHABETS[part["alphabet"]], k=part["length"]))
        planted.append((row["path"], row["template"].replace(PLACEHOLDER, secret), secret))
    return planted
