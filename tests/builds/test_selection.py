"""From options and `ops.json` to the selection."""

import json
from dataclasses import replace

import pytest

from codegen import signature, torch_install
from codegen.build import Options, configure
from codegen.emit import stub
from codegen.errors import ConfigurationError
from codegen.original import ORIGINAL
from support.builds import ROOT

ADD = '{\n"add": {"implementations": [0]}\n}\n'


@pytest.fixture(autouse=True)
def a_torch_with_every_function(monkeypatch):
    def inspect(functions):
        names = {each.name: {p.name: True for p in each.parameters} for each in functions}
        return torch_install.Torch("2.0", ROOT, True, names, {})

    monkeypatch.setattr(torch_install, "inspect", inspect)


@pytest.fixture
def file(tmp_path):
    def write(content, name="ops.json"):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return str(tmp_path / name)

    return write


def select(ops="", root=ROOT, platforms=("cpu",), torch="on", **options):
    return configure(Options(root, platforms, torch=torch, ops=ops, **options)).selection


def slots(*args, **options):
    return {
        each.operator.name: [one.slot for one in each.implementations]
        for each in select(*args, **options).operators
    }


def warnings(*args, **options):
    return select(*args, **options).warnings


@pytest.mark.parametrize("text", ["add,abs", "abs;add", " add , abs ;", "add abs add"])
def test_a_list_keeps_every_implementation(text):
    assert slots(text) == {"abs": [8], "add": [0, 1, 8]}
    assert slots("add", torch="off") == {"add": [0]}


def test_arrays_are_sets(file):
    wishes = {"add": [8, 0, 8], "argmax": [8], "gemm": "all"}
    path = file({name: {"implementations": each} for name, each in wishes.items()})
    assert slots(path) == {"add": [0, 8], "argmax": [8], "gemm": [0, 2, 8]}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_as_windows_saves_them(file, encoding):
    assert slots(file(ADD.replace("\n", "\r\n").encode(encoding), "my ops; 1.json")) == {"add": [0]}


def test_the_file_at_the_root_serves_unless_the_option_is_set(tmp_path, file):
    assert not (ROOT / "ops.json").exists()
    for name in ("schema", "src"):
        (tmp_path / name).symlink_to(ROOT / name)
    file(ADD)
    assert slots(root=tmp_path) == {"add": [0]}
    assert slots("mul", root=tmp_path) == {"mul": [0, 8]}


def test_torch_ops_narrows_slot_8_alone():
    kept = slots(torch_ops="abs, _softmax;lerp_,mul")
    assert {name for name, each in kept.items() if 8 in each} == {
        "abs",
        "internal_softmax",
        "lerp",
        "mul",
    }
    assert kept["add"] == [0, 1]
    assert slots("add,abs,neg", torch_ops="neg,mul") == {"add": [0, 1], "neg": [8]}


def test_paths_in_the_tree_keep_their_implementations(file):
    headers = {
        "add": "src/native/cpu/ops/elementwise/add.cc",
        "gemm": ["src/torch/ops/gemm.cc"],
        "mul": [{"path": "src/native/cpu/ops/mul/mul.h", "backend": "cpu"}],
    }
    assert slots(file(headers)) == {"add": [0], "gemm": [2, 8], "mul": [0]}


def test_the_example_is_what_the_decoder_calls():
    sources = "".join(path.read_text() for path in ROOT.glob("python/infiniops/decoder/**/*.py"))
    called = {name for name in slots(torch="off") if f"ops.{name}(" in sources}
    only_when_quantized = {
        "cat",
        "pack_compressed",
        "quantize_weight",
        "quantized_embedding",
        "quantized_linear",
        "silu_and_mul",
    }
    with_8_bit_inputs = {
        "cutlass_scaled_mm",
        "quantize",
        "rms_norm_quantize",
        "silu_and_mul_quantize",
    }
    with_experts = {"fused_moe", "grouped_topk", "topk_softmax"}
    with_latents = {
        *("concat_and_cache_mla", "flash_mla_with_kvcache"),
        *("copy", "linear", "matmul", "rotary_embedding"),
    }
    with_linear_attention = {
        *("causal_conv1d", "chunk_gated_delta_rule", "fused_gated_delta_net_gating"),
        *("gated_rms_norm", "mul", "sigmoid"),
    }
    optional = only_when_quantized | with_8_bit_inputs | with_experts | with_latents
    optional |= {"gelu_and_mul", "softcap"}  # For Gemma.
    optional |= with_linear_attention
    optional.add("sample_tokens")  # For min-p and the repetition penalty.
    assert optional <= called
    assert slots("examples/qwen3.ops.json") == {name: [0] for name in called - optional}


def test_what_the_installed_torch_lacks_is_skipped_and_listed(monkeypatch, file):
    complete = torch_install.inspect

    def inspect(functions):
        torch = complete(functions)
        changes = {"abs.out": None, "round.decimals_out": {"self": True, "out": True}}
        changes["round.out"] = {"self": True, "later": False, "out": True}
        return replace(torch, functions=torch.functions | changes)

    monkeypatch.setattr(torch_install, "inspect", inspect)
    selection = configure(Options(ROOT, ["cpu"], "on", torch_ops="abs,round")).selection
    forms = {each.operator.name: len(each.operator.forms) for each in selection.operators}
    assert (forms["round"], "abs" in forms) == (1, False)
    assert "Skipped, as this torch lacks them: abs.out, round.decimals_out" in selection.notes
    assert warnings("abs,round") == ['Left out "abs": torch 2.0 cannot serve it here.']
    with pytest.raises(ConfigurationError, match=r"abs: torch 2\.0 cannot serve it"):
        slots(file({"abs": {"implementations": [8]}, "round": {"implementations": "all"}}))


def test_a_listed_operator_that_cannot_be_served_gets_a_warning(file):
    options = {"torch": "off", "torch_ops": "abs,expand_copy,slice_copy"}
    listed = "add,abs,expand_copy,paged_attention_v1"
    assert slots(listed, **options) == {"add": [0]}
    assert warnings(listed, **options) == [
        'Left out "abs": the operator needs WITH_TORCH=ON.',
        'Left out "expand_copy": the operator needs WITH_TORCH=ON.',
        'Left out "paged_attention_v1": only the original has it.',
    ]
    paths = [f"src/native/{each}/ops/add/kernel.h" for each in ("cpu", "cuda/nvidia", "ascend")]
    assert slots(file({"add": paths, "mul": paths[1].replace("add", "mul")})) == {"add": [0]}


def test_our_kernel_stands_in_for_a_library_that_only_the_original_links(file):
    selection = file({"gptq_marlin_repack": {"implementations": [16]}})
    assert slots(selection) == {"gptq_marlin_repack": [0]}
    assert warnings(selection) == [
        'Gave "gptq_marlin_repack" slot 0, as no provider has its slot 16.'
    ]


def test_any_aten_function_with_an_out_form_can_be_named():
    named = (
        "expand_copy,_to_copy.out,internal_adaptive_avg_pool2d,fill_diagonal_,zeros,_foreach_add"
    )
    selection = select(f"convolution,{named.replace('.out', '')}", torch_ops=f"{named},convolution")
    signatures = {
        each.operator.name: [
            [parameter.name for parameter in form.signature.parameters]
            for form in each.operator.forms
        ]
        for each in selection.operators
        if each.implementations[-1].slot == 8
    }
    assert signatures.pop("convolution")
    assert signatures == {
        "expand_copy": [["input", "size", "implicit", "out"]],
        "fill_diagonal": [["input", "fill_value", "wrap"]],
        "internal_adaptive_avg_pool2d": [["input", "output_size", "out"]],
        "internal_to_copy": [["input", "non_blocking", "out"]],
    }
    (expand,) = (each for each in selection.operators if each.operator.name == "expand_copy")
    assert expand.operator.forms[0].signature.parameters[2].default is False
    assert [each.split('"')[1] for each in selection.warnings] == ["internal_foreach_add", "zeros"]


@pytest.mark.parametrize(("header", "slot"), [("cublas.h", 0), ("cublaslt.h", 1)])
def test_a_header_may_mean_one_slot(file, header, slot):
    path = file({"gemm": f"src/native/cuda/nvidia/ops/gemm/{header}"})
    assert slots(path, platforms=["nvidia"]) == {"gemm": [slot]}


def test_public_api_only_keeps_no_slot(file):
    assert slots(file({"add": {"public_api_only": True}})) == {"add": []}


def test_a_smoke_build_is_small_unless_there_is_a_selection():
    assert {"add", "gemm", "abs"} < set(slots(smoke=True))
    assert len(slots(smoke=True)) < 20
    assert "abs" not in slots(smoke=True, torch="off")
    assert list(slots("relu", smoke=True)) == ["relu"]


def test_the_log_names_the_allowlists():
    notes = select("mul;add", linked=True, linked_ops="add").notes
    assert {"Wrapper op allowlist: mul,add", "Linked op allowlist: add"} < set(notes)
    assert "Linked op allowlist: mul,add" in select("mul;add", linked=True).notes


def test_a_header_may_declare_a_new_operator(file):
    base = """
    // class MyOp : public Operator<MyOp> { void operator()(int commented_out); };
    class MyOp : public Operator<MyOp> {
     public:
      struct Inner { void operator()(char nested) const {} };
      virtual void operator()(const std::optional<Tensor>& x, std::optional<float> scale,
                              const std::vector<std::int64_t> config, Tensor::Size count = 3,
                              Tensor = Tensor(nullptr, {})) const = 0;
    };
    """
    file(base, "base.h")
    path = file({"my_op": [{"path": file('#include "base.h"', "cpu.h"), "backend": "custom"}]})
    selection = select(path)
    (form,) = selection.operators[0].operator.forms
    assert form.signature == signature.parse(
        "my_op(Tensor? x, float32? scale, int[] config_, uint64 count=3) -> Tensor argument4"
    )
    assert "def my_op(" in stub.emit(selection)["python/__init__.pyi"]
    file(base.replace("float", "MyType"), "base.h")
    with pytest.raises(ConfigurationError, match=r'base\.h: .* "std::optional<MyType> scale"'):
        select(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            {"rmsnorm": {"implementations": "all"}},
            'unknown operator "rmsnorm". Did you mean "rms_norm"?',
        ),
        (
            {"add": {"implementations": [32]}},
            '"add": a slot is a whole number from 0 to 31, got 32',
        ),
        ({"add": {"implementations": [True]}}, "got true"),
        ({"add": {"implementations": ["0"]}}, 'got "0"'),
        ({"add": {"implementations": [5]}}, '"add": slot 5 is not implemented; these are: 0, 1, 8'),
        ({"add": {"implementations": [8]}}, '"add": slot 8 needs WITH_TORCH=ON.'),
        ({"abs": {"implementations": "all"}}, '"abs": the operator needs WITH_TORCH=ON.'),
        ({"gemm": {"implementations": [1]}}, "slot 1 needs WITH_NVIDIA=ON."),
        ({"add": {"implementations": []}}, 'must be "all" or an array of slots, got []'),
        ({"add": {"implementation": [0]}}, 'Did you mean "implementations"?'),
        ({"add": [0]}, 'expected {"implementations": ...} or the paths of headers, got 0'),
        ({"add": "all"}, 'expected {"implementations": ...}'),
        ({"add": {"public_api_only": False}}, '"public_api_only" must be true, and stand alone'),
        ({"add": {"public_api_only": True, "implementations": [0]}}, "and stand alone"),
        ({"mull": "examples/custom_kernel/saturating_mul.h"}, 'Did you mean "mul"?'),
        ({"my_op": "examples/custom_kernel/saturating_mul.h"}, 'defines the class "MyOp"'),
        ({"my_op": "no/such.h"}, "no/such.h does not exist"),
        ({"add": "no/such.h"}, "no/such.h does not exist"),
        ({"add": "src/core/fail.h"}, "does not implement this operator"),
        ({"add": 'a.h"\n#include "b.h'}, "no #include can name the header"),
        ('{"add": "a.h", "add": "b.h"}', 'the key "add" appears twice'),
        ('{\n"add": {"implementations": [0,]}}', "line 2, column "),
        ("", "line 1, column 1: broken JSON"),
        ("{}", "expected an object of operators"),
        (b'{"\xe9": 1}', "neither UTF-8 nor UTF-16"),
        pytest.param("[" * 500_000, "nested too deeply", id="deep"),
        pytest.param(" " * 2**20 + ADD, "limit of 1 MiB", id="large"),
    ],
)
def test_a_fault_gets_one_line_that_names_it(file, content, message):
    path = file(content)
    with pytest.raises(ConfigurationError) as raised:
        slots(path, torch="off")
    assert str(raised.value).startswith(f"{path}: ")
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ops": "add,mull"}, 'INFINI_OPS_OPS: unknown operator "mull". Did you mean "mul"?'),
        ({"ops": ","}, "names no operator"),
        ({"ops": "none.json"}, "none.json: cannot read the file"),
        ({"torch_ops": "abz"}, "INFINI_OPS_TORCH_OPS: unknown operator"),
        ({"linked_ops": "abz"}, "INFINI_OPS_LINKED_OPS: unknown operator"),
    ],
)
def test_a_fault_in_an_option(options, message):
    with pytest.raises(ConfigurationError, match=message):
        slots(**options)


def test_nothing_that_we_have_is_listed_as_lacking():
    assert not [name for name in ORIGINAL.lacking if any(ROOT.glob(f"schema/*/{name}.yaml"))]
