"""Where `config.json` keeps the settings of its rope."""

from infiniops.decoder.options import Options

DEFAULT_THETA = 10000.0
_FRACTION = "partial_rotary_factor"


class RopeOptions:
    """transformers 5 writes `rope_parameters`; earlier ones `rope_theta` and `rope_scaling`."""

    def __init__(self, config: Options, context: int | None, has_sections: bool = False) -> None:
        self._config, self._context = config, context
        is_older = config.take_any("rope_scaling")
        self.own = own = config.take_object("rope_scaling" if is_older else "rope_parameters")
        self.theta = own.take("rope_theta", float, config.take("rope_theta", float, DEFAULT_THETA))
        if not has_sections:
            own.take_choice("mrope_section", None)
        for name in ("full_attention", "sliding_attention"):
            own.take_choice(name, None)

    def kind(self, *supported: str) -> str:
        key = "rope_type" if self.own.take_any("rope_type") else "type"
        return str(self.own.take_choice(key, *supported))

    def original_context(self) -> int:
        key = "original_max_position_embeddings"
        options = self._config if self._config.take_any(key) else self.own
        return options.take(key, int, self._context)

    def factor(self) -> float:
        """By default, how much the context has grown."""
        growth = self._context and self._context / self.original_context()
        return self.own.take("factor", float, growth)

    def rotary_size(self, head_size: int) -> int:
        options = self._config if self.own.take_any(_FRACTION) is None else self.own
        size = int(head_size * options.take(_FRACTION, float, 1.0))
        if not 0 < size <= head_size:
            raise options.error(_FRACTION, f"from 1/{head_size} to 1")
        return size

    def require_whole_heads(self) -> None:
        self._config.take_choice(_FRACTION, 1)
        self.own.take_choice(_FRACTION, 1)
