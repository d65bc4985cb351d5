"""Build models, and move their weights to and from Marian's names and layout."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from bergamill.config.options import Shape
from bergamill.errors import UserError
from bergamill.nmt.models.architecture import Architecture
from bergamill.nmt.models.blocks import LayerNorm
from bergamill.nmt.models.marian_options import architecture_of, is_marians_rnn
from bergamill.nmt.models.marian_rnn import MarianRnn, MissingWeightError
from bergamill.nmt.models.model import Model, QuantizableLinear
from bergamill.nmt.models.npz import StoredModel, marian_config
from bergamill.nmt.models.rnn import AttentionalRnn
from bergamill.nmt.models.transformer import Transformer
from bergamill.vocab.pieces import EOS, Vocabs


def _new_model(architecture: Architecture, dropout: float) -> Model:
    if architecture.shape.type == "s2s":
        return AttentionalRnn(architecture, dropout)
    return Transformer(architecture, dropout)


def build_model(shape: Shape, vocabs: Vocabs, dropout: float = 0) -> Model:
    """Return a model with random weights. Its sides share their embeddings if they share their vocabulary."""
    return _new_model(Architecture(shape.shape(), len(vocabs.src), len(vocabs.trg), vocabs.joint), dropout)


def marian_views(model: Model) -> dict[str, Tensor]:
    """Return each parameter under Marian's name and layout. These are views: writing to one changes the model."""
    src_name, trg_name = model.architecture.embedding_names
    views = {src_name: model.src_embeddings.detach(), trg_name: model.trg_embeddings.detach()}
    for path, module in model.named_modules():
        if isinstance(module, QuantizableLinear):
            weight = module.weight.detach()
            views[module.weight_name] = weight if module is model.output else weight.T
            if module.bias_name:
                views[module.bias_name] = module.bias.detach()[None]
        elif isinstance(module, LayerNorm):
            views[module.scale_name] = module.scale.detach()[None]
            views[module.bias_name] = module.bias.detach()[None]
        elif module is not model:
            # The RNN's layers differ from Marian's, so they keep names of their own.
            for name, parameter in module.named_parameters(recurse=False):
                views[f"s2s_{path}_{name}".replace(".", "_")] = torch.atleast_2d(parameter.detach().t())
    return views


def to_stored(model: Model, vocabs: Vocabs, languages: Sequence[str] = ()) -> StoredModel:
    """Return a copy of the model's weights and settings, ready to be written as a Marian file."""
    weights = {name: view.cpu().numpy().copy(order="C") for name, view in marian_views(model).items()}
    return StoredModel(weights, marian_config(model.architecture, vocabs), languages=languages)


def copy_matching(stored: StoredModel, model: Model) -> list[str]:
    """Take the weights that have the same name and shape; return the names of those left as they were."""
    weights = stored.with_transposed_output("decoder_ff_logit_out")
    unmatched = []
    for name, view in marian_views(model).items():
        if name in weights and weights[name].shape == view.shape:
            view.copy_(torch.from_numpy(weights[name]))
        else:
            unmatched.append(name)
    return unmatched


def _lacks_weight(name: object, weight: object) -> UserError:
    return UserError(f"{name} lacks weights that its own settings call for, such as {weight}. Give another model.")


@torch.no_grad()
def _marian_rnn(stored: StoredModel, name: object) -> Model:
    """Return the model, having tried it on one piece. It looks its weights up only as it needs them."""
    try:
        model = MarianRnn(stored)
        piece = torch.tensor([[EOS]])
        model.output(model(piece, piece == EOS, piece))
    except MissingWeightError as error:
        raise _lacks_weight(name, error) from error
    return model


def from_stored(stored: StoredModel, name: object, dropout: float = 0) -> Model:
    """Return the model that has these weights, in evaluation mode. Errors call it `name`."""
    if is_marians_rnn(stored):
        return _marian_rnn(stored, name).eval()
    model = _new_model(architecture_of(stored), dropout)
    missing = copy_matching(stored, model)
    if missing:
        raise _lacks_weight(name, missing[0])
    return model.eval()


def load_model(path: Path, vocabs: Vocabs, dropout: float = 0) -> Model:
    """Read a model file, and return the model in evaluation mode."""
    return from_stored(StoredModel.read(path, vocabs), path, dropout)
