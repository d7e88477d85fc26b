"""A trimmed build with users' own kernels, from configuration to a moved installation."""

import json
import shutil

from support.builds import ROOT, cmake, configure, run

SHORT_ADD = """
#include <infini/ops.h>
template <>
class infini::ops::Operator<infini::ops::Add, infini::ops::Device::Type::kCpu, 5> : public Add {
 public:
  using Add::Add;
  using Add::operator();  // It must not count as implementing the other overload.
  void operator()(Tensor, Tensor, Tensor out) const override { *out.data<uint8_t>() = 77; }
};
"""


def test_a_fault_stops_cmake_with_one_plain_message(tmp_path):
    result = configure(tmp_path, INFINI_OPS_OPS="add;${x}mull", check=False)
    assert result.returncode != 0
    lines = [line.strip() for line in result.stderr.splitlines() if line.strip()]
    assert lines[1:] == ['INFINI_OPS_OPS: unknown operator "${x}mull".']


def test_only_the_selection_is_built_and_installed(tmp_path):
    folder, build = tmp_path / "my ${kernels}", tmp_path / "build"
    folder.mkdir()
    (folder / "add.h").write_text(SHORT_ADD)
    selection = folder / "ops.json"
    selection.write_text('{"cast": {"implementations": [0]}}')
    assert f"Operator selection: {selection}\n" in configure(build, INFINI_OPS_OPS=selection).stdout

    wishes = json.loads((ROOT / "examples" / "custom_kernel" / "ops.json").read_text())
    selection.write_text(json.dumps(wishes | {"add": str(folder / "add.h")}))
    assert "Operator selection" in cmake("--build", build).stdout
    assert not [path for path in build.rglob("*.o") if "cast" in path.name or "norm" in path.name]

    cmake("--install", build, "--prefix", tmp_path / "first")
    shutil.rmtree(build)
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    assert sorted(path.name for path in prefix.glob("include/infini/ops/operators/*")) == [
        "add.h",
        "mul.h",
    ]
    assert [path.name for path in prefix.glob("lib/*.so")] == ["libinfiniops.so"]
    assert "Cast" not in run("nm", "-C", prefix / "lib" / "libinfiniops.so").stdout.replace(
        "BitCast", ""
    )
    assert str(build) not in run("readelf", "-d", prefix / "lib" / "libinfiniops.so").stdout

    program = tmp_path / "consumer"
    flags = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-linfiniops"]
    run("c++", "-std=c++17", ROOT / "tests" / "builds" / "consumer.cc", "-o", program, *flags)
    assert run(program).stdout.splitlines() == [
        "mul 0: 144",
        "mul 3: 255",
        "add: 77",
        "add: the user's implementation has no `operator()` for these arguments",
    ]
