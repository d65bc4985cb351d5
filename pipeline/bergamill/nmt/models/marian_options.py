"""Read the architecture from the options in a Marian file, and tell which ones are not supported."""

import re

from bergamill.nmt.models.architecture import Architecture
from bergamill.nmt.models.npz import StoredModel

# The values that each of Marian's options may have. None means that the option is absent.
_Allowed = dict[str, tuple[object, ...]]
_OFF = (False, None)
_ANY_MODEL: _Allowed = {
    "type": ("transformer", "s2s"),
    "right-left": _OFF,
    "output-omit-bias": _OFF,
    "ulr": _OFF,
    "lemma-dim-emb": (0, None),
    "factors-dim-emb": (0, None),
}
_S2S: _Allowed = {
    "enc-type": ("bidirectional", None),
    "enc-cell": ("gru", None),
    "enc-depth": (1,),
    "enc-cell-depth": (1, None),
    "dec-cell": ("gru", None),
    "dec-depth": (1,),
    "dec-cell-base-depth": (2, None),
}
_TRANSFORMER: _Allowed = {
    "transformer-postprocess-emb": ("d", "", None),
    "transformer-ffn-depth": (2, None),
    "transformer-decoder-ffn-depth": (0, 2, None),
    "transformer-ffn-activation": ("relu", "swish", "gelu"),
    "transformer-decoder-autoreg": ("self-attention", "rnn", None),
    "transformer-no-projection": _OFF,
    "transformer-rnn-projection": _OFF,
    "transformer-pool": _OFF,
    "transformer-attention-mask": ("default", None),
    "transformer-train-position-embeddings": _OFF,
    "transformer-disable-position-embeddings": _OFF,
    "transformer-tied-layers": ([], None),
}
_SSRU: _Allowed = {"dec-cell": ("ssru",), "layer-normalization": _OFF}
# A `d` is dropout, which changes nothing in a trained model.
_POST_NORM: _Allowed = {
    "transformer-preprocess": ("", "d", None),
    "transformer-postprocess": ("dan", "an", None),
    "transformer-postprocess-top": ("", None),
}
_PRE_NORM: _Allowed = {
    "transformer-preprocess": ("n", "nd"),
    "transformer-postprocess": ("da", "a"),
    "transformer-postprocess-top": ("n",),
}


def is_pre_norm(model: StoredModel) -> bool:
    return "n" in (model.config.get("transformer-preprocess") or "")


def is_early_pre_norm(model: StoredModel) -> bool:
    """Tell whether it is a pre-norm transformer of a Marian before 1.11, which did not normalise keys and values."""
    version = re.match(r"v?(\d+)\.(\d+)", str(model.config.get("version")))
    if version is None or model.config.get("type") != "transformer":
        return False
    return is_pre_norm(model) and (int(version[1]), int(version[2])) < (1, 11)


def is_marians_rnn(model: StoredModel) -> bool:
    """Tell whether it is an s2s that Marian trained. Bergamill's own has other layers, under other names."""
    return model.config["type"] == "s2s" and "encoder_bi_U" in model.weights


def architecture_of(model: StoredModel) -> Architecture:
    config = model.config
    shape = model.shape
    shared = model.weights.get("Wemb", ())
    decoder_dim_ffn = config.get("transformer-decoder-dim-ffn")
    return Architecture(
        shape,
        src_size=len(model.weights.get("encoder_Wemb", shared)),
        trg_size=len(model.weights.get("decoder_Wemb", shared)),
        joint=model.joint,
        tied=bool(config.get("tied-embeddings") or config.get("tied-embeddings-all")),
        pre_norm=is_pre_norm(model),
        decoder_dim_ffn=None if decoder_dim_ffn in (0, shape.transformer_dim_ffn) else decoder_dim_ffn,
    )


def unsupported_option(model: StoredModel) -> str | None:
    """Return an option, with its value, for which a model from Marian cannot be run."""
    config = model.config
    allowed = dict(_ANY_MODEL)
    if config.get("type") == "s2s":
        allowed |= _S2S
    else:
        allowed |= _TRANSFORMER | (_PRE_NORM if is_pre_norm(model) else _POST_NORM)
        if config.get("transformer-decoder-autoreg") == "rnn":
            allowed |= _SSRU
    problems = (f"{key}: {config.get(key)}" for key, values in allowed.items() if config.get(key) not in values)
    return next(problems, None)


def unexportable_kind(model: StoredModel) -> str | None:
    """Return what kind of model it is, if it has an architecture that only Marian's training gives."""
    if model.config["type"] == "s2s":
        return "one of Marian's s2s models" if is_marians_rnn(model) else None
    architecture = architecture_of(model)
    if architecture.pre_norm:
        return "a pre-norm transformer"
    if not architecture.tied:
        return "a transformer with an untied output layer"
    if architecture.decoder_dim_ffn:
        return "a transformer whose decoder has a feed-forward width of its own"
    return None
