"""The `infiniops` command."""

import json
import re
from xml.etree import ElementTree

import pytest
import torch

from codegen.request import read_request
from infini import ops
from infini.ops import _core
from infiniops.bench import models, report
from infiniops.bench.typical_calls import CALLS
from infiniops.cli import main
from support.builds import ROOT
from support.calls import NAMES
from support.models import TINY, random_model
from support.processes import run_python
from support.targets import needs_aten
from support.vocabularies import byte_level, save

SAMPLER = "top_k_top_p_sampling_from_logits"


def test_generate_streams_text_without_torch():
    result = run_python("""
        import sys
        sys.modules["torch"] = None
        from infiniops.cli import main
        main([*"generate --device=cpu --temperature=0 --max-new-tokens=3 --raw".split(), "1 2 3 4"])
    """)
    assert result.stdout == " 5 \n"
    assert re.search(r"3 new tokens at [\d.]+ tokens/s", result.stderr)


def test_generate_prints_a_reply_that_ends_in_mid_character(tmp_path, capsys):
    vocabulary = byte_level().get_vocab()
    model = random_model("llama", **TINY | {"vocab_size": len(vocabulary)})
    # One of these wins each step. They stand for bytes that start a character.
    head = model.lm_head.weight.zero_()
    head[vocabulary["ð"]], head[vocabulary["ã"]] = 1, -1
    model.save_pretrained(save(tmp_path, byte_level, {}))
    flags = ["--device=cpu", "--temperature=0", "--raw", "--max-new-tokens=2"]
    command = ["generate", f"--model={tmp_path}", *flags, "the end"]
    main(command)
    assert capsys.readouterr().out == "\ufffd\ufffd\n"
    code = f"from infiniops.cli import main; main({command})"
    assert run_python(code, PYTHONIOENCODING="ascii").stdout == "\\ufffd\\ufffd\n"


def test_generate_answers_a_chat(capsys):
    main(["generate", "--device=cpu", "--top-k=1", "--seed=1", "What is the capital of France?"])
    assert "Paris" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["generate", "--device=cuda:63", "x"], "the device 'cuda:63' is not available"),
        (["generate", "--model=/no/such/folder", "x"], "'/no/such/folder' is not a folder"),
        (["generate", "--top-p=0", "x"], "--top-p: must be above 0 and at most 1"),
        (["generate", "--min-p=2", "x"], "--min-p: must be from 0 to 1"),
        (["generate", "--repetition-penalty=0", "x"], "--repetition-penalty: must be a positive"),
        (["generate", "--temperature=nan", "x"], "--temperature: must be a number, 0 or more"),
        (["generate", "--device=cpu", "--raw", ""], "a prompt must have from 1"),
        (["bench", "--list", "--json=-"], "--list times nothing"),
        (["bench", "--filter=nothing"], "--filter matches none of"),
    ],
)
def test_a_bad_option_gets_a_plain_message(arguments, message, capsys):
    with pytest.raises(SystemExit) as raised:
        main(arguments)
    assert message in f"{raised.value.code}{capsys.readouterr().err}"


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"infiniops {ops.__version__}\n"


def test_info_fits_a_screen(capsys, monkeypatch):
    providers = [(name, "nvidia", 16, "kernels", "1.0") for name in NAMES]
    monkeypatch.setattr(_core, "providers", lambda: providers)
    main(["info"])
    text = capsys.readouterr().out
    assert len(text.splitlines()) - len(_core.devices()) < 20
    native = [0 in _core.active_slots(each.__name__, "cpu") for _, each, *_ in _core.operators()]
    assert re.search(rf"\| cpu +\| {sum(native)} ", text)
    assert re.search(rf"\| {len(NAMES)} operators +\| nvidia +\| 16 +\| kernels", text)


def test_bench_lists_names_that_filter_takes(capsys):
    main(["bench", "--device=cpu", "--list"])
    names = capsys.readouterr().out.splitlines()
    assert len(names) > 20
    main(["bench", "--device=cpu", "--list", "--filter", names[1]])
    assert capsys.readouterr().out.splitlines() == [names[1]]


def test_bench_skips_a_model_that_does_not_fit():
    vast = models.QWEN3_30B_A3B | dict(num_hidden_layers=48000)
    cases = [models.decode("vast", vast, alone=True)]
    text = report.format_report(report.run_cases(cases, "cpu", []))
    assert re.search(r"model vast, decode at batch 1: skipped: it needs \d+\.\d GB", text)


def test_info_lists_every_operator_on_request(capsys):
    main(["info", "--all"])
    text = capsys.readouterr().out
    assert re.search(r"cpu:0 +\| (baseline|avx2|avx512), \d+ thread", text)
    for name in NAMES:
        assert re.search(rf"\| {name} +\| 0", text)


def test_bench_reports_peers_and_ceilings(tmp_path):
    path = tmp_path / "results.json"
    arguments = ["bench", "--device=cpu", "--filter", "add 16,", SAMPLER, "--json", str(path)]
    arguments += ["--chart", str(tmp_path / "chart.svg")]
    table = run_python(f"from infiniops.cli import main; main({arguments})").stdout
    report = json.loads(path.read_text())
    small, sampling = report["results"]
    assert set(small["microseconds"]) == set(sampling["microseconds"]) == {"infiniops", "torch"}
    rate = 4 * 151936 / sampling["microseconds"]["infiniops"] * 1e6
    assert sampling["share_of_ceiling"] == pytest.approx(rate / report["ceilings"]["read"])
    assert "% of read" in table
    labels = [each.text for each in ElementTree.parse(tmp_path / "chart.svg").findall("{*}text")]
    assert sampling["name"] in labels
    assert labels.count("torch") == 2


@needs_aten
def test_bench_selects_the_fastest_slots(tmp_path, capsys):
    path = tmp_path / "ops.json"
    main(["bench", "--device=cpu", "--filter", "norm", "copy", "--ops-json", str(path)])
    times = re.findall(r"\] (\w+)\n(.*) us", capsys.readouterr().err.replace(",", ""))
    wishes = json.loads(path.read_text())
    assert [name for name, _ in times] == ["copy", "fused_add_rms_norm", "rms_norm"]
    for name, line in times:
        found = re.findall(r"slot (\d+): (\S+) and ([^;]+)", line)
        costs = {int(slot): float(one) * float(many) for slot, one, many in found}
        assert wishes[name] == {"implementations": [min(costs, key=costs.get)]}
    assert wishes["add"] == {"implementations": "all"}
    assert read_request(ROOT, str(path), "", "", smoke=False).wishes.keys() == wishes.keys()


def test_every_operator_with_a_choice_has_a_typical_call(device):
    for _, function, *_ in _core.operators():
        name, slots = function.__name__, _core.active_slots(function.__name__, device)
        for slot in slots if len(slots) > 1 else ():
            with torch.device(device):
                function(**CALLS[name](2), implementation_index=slot)


@pytest.mark.parametrize("arguments", [["--help"], ["generate", "--help"]])
def test_help_names_the_families(arguments, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")  # Else a line may end at a name's hyphen.
    with pytest.raises(SystemExit):
        main(arguments)
    words = capsys.readouterr().out.replace(",", "").split()
    assert {"Llama", "Mistral", "Mixtral", "Phi-3", "Qwen", "GraniteMoE"} <= set(words)
    assert {"Gemma", "DeepSeek-V3", "gpt-oss"} <= set(words)
