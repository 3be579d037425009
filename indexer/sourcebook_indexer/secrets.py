"""Masks credentials that can be told by their shape alone, and leaves documentation's placeholders be."""

import re2

MASK = b"[REDACTED]"

_TOKENS = (
    rb"gh[pousr]_[A-Za-z0-9]{36,}",  # GitHub
    rb"github_pat_\w{60,}",
    rb"gl(?:pat|dt|rt|ptt|cbt|oas|soat|agent)-[\w-]{20,}(?:\.\w{2}\.\w{9})?",  # GitLab
    rb"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
    rb"sk-(?:proj|svcacct|admin|ant|or)-[\w-]{32,}",  # OpenAI, Anthropic, OpenRouter
    rb"sk-[A-Za-z0-9]{20}T3BlbkFJ[A-Za-z0-9]{20}",
    rb"xox[abeprs]-\d[A-Za-z0-9-]{20,}",  # Slack
    rb"xapp-\d-[A-Za-z0-9-]{20,}",
    rb"[sr]k_(?:live|test)_[A-Za-z0-9]{24,}",  # Stripe
    rb"whsec_[A-Za-z0-9+/]{32,}",
    rb"AIza[\w-]{35,}",  # Google
    rb"GOCSPX-[\w-]{28,}",
    rb"ya29\.[\w.-]{50,}",
    rb"hf_[A-Za-z0-9]{34,}",  # Hugging Face
    rb"npm_[A-Za-z0-9]{36,}",
    rb"pypi-Ag[\w-]{50,}",
    rb"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}",  # JSON Web Token
)
_TOKEN = re2.compile(b"|".join(_TOKENS))


def mask_secrets(data: bytes) -> bytes:
    return _TOKEN.sub(MASK, data) if _TOKEN.search(data) else data
