"""How to get an engine. Importing this compiles nothing."""

from lexiphylo.errors import LexiphyloError
from lexiphylo.inference.engine import Engine


def get_engine(name: str) -> Engine:
    """The engine "native" or "raxml-ng". The latter fails at once if its program is absent."""
    if name == "native":
        from lexiphylo.inference.native.engine import NativeEngine

        return NativeEngine()
    if name == "raxml-ng":
        from lexiphylo.inference.raxml import RaxmlEngine

        return RaxmlEngine()
    raise LexiphyloError(f"there is no engine {name!r}; choose 'native' or 'raxml-ng'")
