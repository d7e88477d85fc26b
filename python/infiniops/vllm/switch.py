"""Which parts the switch names."""

from infiniops.errors import UsageError
from infiniops.vllm import SWITCH

# Each is a module here, whose import changes nothing until its `install` is called.
PARTS = (
    "attention",
    "latent",
    "delta",
    "norms",
    "activations",
    "rotary",
    "linear",
    "packed",
    "fp8",
    "experts",
    "sampler",
    "fusions",
)


def chosen_parts(setting: str) -> list[str]:
    """Reads a list such as "all,-sampler". One that opens with a removal starts from all."""
    words = [word.strip() for word in setting.split(",")]
    chosen = set(PARTS if words[0].startswith("-") else ())
    for word in words:
        name = word.removeprefix("-")
        if name not in (*PARTS, "all", "1"):
            raise UsageError(
                f"{SWITCH}={setting}: {name!r} is not a part. Give 0, 1, or a list such as "
                f"all,-sampler. The parts are {', '.join(PARTS)}"
            )
        named = {name} if name in PARTS else set(PARTS)
        chosen = chosen | named if name == word else chosen - named
    return [part for part in PARTS if part in chosen]
