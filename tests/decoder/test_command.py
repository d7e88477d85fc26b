"""The `infiniops` command."""

import json
import re
from xml.etree import ElementTree

import pytest

from infiniops.cli import main
from support.calls import NAMES
from support.processes import run_python


def test_generate_streams_text_without_torch():
    result = run_python("""
        import sys
        sys.modules["torch"] = None
        from infiniops.cli import main
        main([*"generate --device=cpu --temperature=0 --max-new-tokens=3 --raw".split(), "1 2 3 4"])
    """)
    assert result.stdout == " 5 \n"
    assert re.search(r"3 new tokens at [\d.]+ tokens/s", result.stderr)


def test_generate_answers_a_chat(capsys):
    main(["generate", "--device=cpu", "--top-k=1", "--seed=1", "What is the capital of France?"])
    assert "Paris" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["generate", "--device=cuda:63", "x"], "the device 'cuda:63' is not available"),
        (["generate", "--model=/no/such/folder", "x"], "'/no/such/folder' is not a folder"),
        (["generate", "--top-p=0", "x"], "--top-p: must be above 0 and at most 1"),
        (["generate", "--temperature=nan", "x"], "--temperature: must be a number, 0 or more"),
        (["generate", "--device=cpu", "--raw", ""], "a prompt must have from 1"),
        (["bench", "--filter=nothing"], "--filter matches none of"),
    ],
)
def test_a_bad_option_gets_a_plain_message(arguments, message, capsys):
    with pytest.raises(SystemExit) as raised:
        main(arguments)
    assert message in f"{raised.value.code}{capsys.readouterr().err}"


def test_info(capsys):
    main(["info"])
    text = capsys.readouterr().out
    assert re.search(r"cpu:0 +\| (baseline|avx2|avx512), \d+ thread", text)
    for name in NAMES:
        assert re.search(rf"\| {name} +\| 0", text)


def test_bench_reports_peers_and_ceilings(tmp_path):
    path = tmp_path / "results.json"
    arguments = ["bench", "--device=cpu", "--filter", "add 16,", "sampling", "--json", str(path)]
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
