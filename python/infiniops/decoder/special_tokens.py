"""Special and added tokens, from each of the files in which transformers looks for them."""

from pathlib import Path
from typing import Any

from tokenizers import AddedToken

from infiniops.decoder.options import Options
from infiniops.decoder.tokenizer_classes import Pipeline

# In the order in which those that the vocabulary lacks get their ids.
_ROLES = [f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]
_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")


def add_tokens(pipeline: Pipeline, folder: Path, config: Options) -> dict[str, str]:
    """Adds them to the tokenizer, and returns those with a role, such as `bos_token`."""
    # A config that lists the added tokens makes the older files void.
    lists_added = "added_tokens_decoder" in config.names()
    files = [config]
    if not lists_added:
        files.append(Options.of_file(folder / "special_tokens_map.json"))
    roles, others = _with_roles(pipeline, files), _without_roles(files)
    specials = [*roles.values(), *others]
    if lists_added:
        added = _listed_in_config(config.take_object("added_tokens_decoder"))
    else:
        older = _listed_in_own_file(Options.of_file(folder / "added_tokens.json"), specials)
        added = {**older, **pipeline.stored_tokens}

    tokenizer = pipeline.tokenizer
    present = tokenizer.get_added_tokens_decoder().values()
    unchanged = set(map(repr, present))
    new = [added[index] for index in sorted(added) if repr(added[index]) not in unchanged]
    known = {token.content for token in (*present, *new)}
    new += [token for token in specials if token.content not in known]
    names = {role: token.content for role, token in roles.items()}
    for token in new:
        if token.content in names.values():
            token.special = True
    tokenizer.add_tokens(new)
    if pipeline.has_plain_specials:
        tokenizer.add_tokens([AddedToken(token.content, special=True) for token in specials])
    return names


def _token(options: Options, key: str, value: Any, **flags: bool) -> AddedToken:
    """`value` is what `key` holds, or an item of it."""
    fields = value if isinstance(value, dict) else {"content": value, "special": True}
    given = {flag: fields[flag] for flag in _FLAGS if fields.get(flag) is not None}
    if isinstance(fields.get("content"), str):
        try:
            return AddedToken(fields["content"], **given | flags)
        except (TypeError, UnicodeError):
            pass
    raise options.error(key, 'text, or an object with text as "content" and flags as booleans')


def _with_roles(pipeline: Pipeline, files: list[Options]) -> dict[str, AddedToken]:
    """Later files win, and null takes a role away."""
    tokens: dict[str, AddedToken | None] = dict.fromkeys(_ROLES)
    for role, text in pipeline.default_tokens.items():
        tokens[role] = AddedToken(text, special=True)
    for file in files:
        flags = {} if file is files[0] else {"special": True}
        for key in file.names():
            value = file.take_any(key)
            is_token = isinstance(value, str) or (isinstance(value, dict) and "content" in value)
            if key in _ROLES or (key.endswith("_token") and is_token):
                tokens[key] = None if value is None else _token(file, key, value, **flags)
        if isinstance(file.take_any("extra_special_tokens"), dict):
            extra = file.take_object("extra_special_tokens")
            tokens |= {key: _token(extra, key, extra.take_any(key)) for key in extra.names()}
    return {role: token for role, token in tokens.items() if token is not None}


def _without_roles(files: list[Options]) -> list[AddedToken]:
    tokens: list[AddedToken] = []
    for file in files:
        key = "extra_special_tokens"
        if isinstance(file.take_any(key), dict) or not file.take_any(key):
            if tokens:  # The older key only stands in.
                continue
            key = "additional_special_tokens"
        tokens += [_token(file, key, each) for each in file.take_list(key)]
    return tokens


def _listed_in_config(listed: Options) -> dict[int, AddedToken]:
    if strays := [key for key in listed.names() if not key.isdecimal()]:
        raise listed.error(strays[0], "listed under its id")
    return {int(key): _token(listed, key, listed.take_any(key)) for key in listed.names()}


def _listed_in_own_file(listed: Options, specials: list[AddedToken]) -> dict[int, AddedToken]:
    special_texts = {token.content for token in specials}
    tokens = {}
    for text in listed.names():
        if type(index := listed.take_any(text)) is not int:
            raise listed.error(text, "the token's id")
        tokens[index] = _token(listed, text, text, special=text in special_texts)
    return tokens
