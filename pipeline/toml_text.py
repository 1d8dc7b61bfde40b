"""Values and keys as a config spells them."""

import json
import re


def toml_text(value: object) -> str:
    """JSON's strings, numbers and lists are TOML's too, but TOML also wants DEL escaped."""
    return re.sub(
        r"[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False)
    )


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else toml_text(name)
