"""Chat templates, against transformers."""

import pytest
import transformers

from infiniops.decoder import Tokenizer, chat
from support.vocabularies import byte_level, save

CONFIG, JINJA = "tokenizer_config.json", "chat_template.jinja"
TEXT = " <b>é</b> & '日本' {{ 1 }}\n"
NAMED = [{"name": "tool_use", "template": "tools"}, {"name": "default", "template": "listed"}]


def prompt_of(folder):
    return Tokenizer(folder).encode(TEXT, as_chat=True)


def assert_same_as_transformers(folder):
    theirs = transformers.AutoTokenizer.from_pretrained(folder)
    messages = [{"role": "user", "content": TEXT}]
    expected = theirs.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
    assert prompt_of(folder) == expected


@pytest.mark.parametrize(
    "template",
    [
        "{{ tools is not none }}{{ tools is defined }}{{ documents is none }}{{ x is defined }}",
        "{{ messages | tojson }}{{ messages | tojson(indent=2, sort_keys=true) }}",
        "{{ messages | tojson(true) }}{{ messages | tojson(separators=(',', ':')) }}",
        "{% set x = 1 %}\n  {%- generation %}\n{% set x = 2 %}{{ x }}{% endgeneration -%} {{ x }}",
        "{% for i in range(5) %}\n  {% if i == 1 %}{% continue %}{% elif i == 3 %}{% break %}"
        "{% endif %}\r\n{{ i }}\r\n{% endfor %}\n",
        "{% set n = namespace(a=dict(b=1)) %}{% macro f(m) %}{{ m.content.strip()[::-1] }}"
        "{% endmacro %}{{ f(messages[-1]) }}{{ n.a.b }}{{ add_generation_prompt }}",
        "{{ strftime_now('%Y %d') | length }}{{ strftime_now(format='%%') }}",
    ],
)
def test_the_template_language(template, tmp_path):
    assert_same_as_transformers(save(tmp_path, byte_level, {CONFIG: {"chat_template": template}}))


@pytest.mark.parametrize(
    "files",
    [
        {CONFIG: {"chat_template": NAMED}},
        {CONFIG: {"chat_template": {"default": "named"}}},
        {CONFIG: {"chat_template": "inline"}, JINJA: "a file\r\né\n"},
        {CONFIG: {"chat_template": "inline"}, "chat_template.json": {"chat_template": "other"}},
        {JINJA: "a file", "additional_chat_templates/tool_use.jinja": "tools"},
        {JINJA: "a file", "additional_chat_templates/default.jinja": "in the folder"},
    ],
)
def test_where_the_template_is(files, tmp_path):
    assert_same_as_transformers(save(tmp_path, byte_level, files))


def test_a_processors_template_is_the_last_resort(tmp_path):
    save(tmp_path, byte_level, {"chat_template.json": {"chat_template": "the end"}})
    assert prompt_of(tmp_path) == byte_level().encode("the end", add_special_tokens=False).ids


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ 'a' + none }}", "can only concatenate str"),
        ("{{ raise_exception('one\ntwo') }}", "one two"),
        ("a\n{% spin %}", "line 2: .*unknown tag 'spin'"),
        ("{{ messages.pop() }}", "unsafe"),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "recursion"),
        ("{{ 'a' * 10**10 }}", "more than 1 GiB of memory"),
        ("{{ 'a'.ljust(2000000) }}", "a prompt of 2,000,000 characters"),
        ("{{ '\\udc80' }}", "surrogates"),
    ],
)
def test_a_failing_template_gets_one_line(template, cause, tmp_path):
    with pytest.raises(ValueError, match=rf"\Athe chat template failed: {JINJA}: .*{cause}.*\Z"):
        prompt_of(save(tmp_path, byte_level, {JINJA: template}))


@pytest.mark.parametrize(
    "template",
    [
        "{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}",
        "{{ 9 ** (9 ** 9) }}",
    ],
)
def test_a_template_that_never_ends(template, tmp_path, monkeypatch):
    monkeypatch.setattr(chat, "_CPU_SECONDS", 0.2)
    with pytest.raises(ValueError, match=f"chat_template in {CONFIG}: it did not end"):
        prompt_of(save(tmp_path, byte_level, {CONFIG: {"chat_template": template}}))


@pytest.mark.parametrize("template", [None, 3, ["text"], NAMED[:1], [{"name": "default"}]])
def test_without_a_usable_template_only_chat_is_refused(template, tmp_path):
    tokenizer = Tokenizer(save(tmp_path, byte_level, {CONFIG: {"chat_template": template}}))
    assert tokenizer.encode(TEXT, as_chat=False) == byte_level().encode(TEXT).ids
    with pytest.raises(ValueError, match=f"chat_template in {CONFIG}"):
        tokenizer.encode(TEXT, as_chat=True)
