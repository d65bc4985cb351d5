"""Build models, and move their weights to and from Marian's names and layout."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from bergamill.config.options import Shape
from bergamill.errors import UserError
from bergamill.nmt.models.frozen import MissingWeightError
from bergamill.nmt.models.frozen_transformer import FrozenTransformer
from bergamill.nmt.models.marian_options import untrainable_kind
from bergamill.nmt.models.marian_rnn import MarianRnn
from bergamill.nmt.models.model import Architecture, Model, QuantizableLinear
from bergamill.nmt.models.npz import StoredModel, marian_config
from bergamill.nmt.models.rnn import AttentionalRnn
from bergamill.nmt.models.transformer import AddNorm, Transformer
from bergamill.vocab.pieces import EOS, Vocabs


def build_model(shape: Shape, vocabs: Vocabs, dropout: float = 0, joint: bool | None = None) -> Model:
    """Return a model with random weights. `joint` shares the embeddings, and follows the vocabularies if it is None."""
    if joint is None:
        joint = vocabs.joint
    architecture = Architecture(shape.shape(), len(vocabs.src), len(vocabs.trg), joint)
    if shape.type == "s2s":
        return AttentionalRnn(architecture, dropout)
    return Transformer(architecture, dropout)


def marian_views(model: Model) -> dict[str, Tensor]:
    """Return each parameter under Marian's name and layout. These are views: writing to one changes the model."""
    views = {} if model.architecture.joint else {"encoder_Wemb": model.src_embeddings.detach()}
    for path, module in model.named_modules():
        if isinstance(module, QuantizableLinear):
            weight = module.weight.detach()
            views[module.weight_name] = weight if module is model.output else weight.T
            if module.bias_name:
                views[module.bias_name] = module.bias.detach()[None]
        elif isinstance(module, AddNorm):
            views[f"{module.name}_scale"] = module.scale.detach()[None]
            views[f"{module.name}_bias"] = module.bias.detach()[None]
        elif module is not model:
            # The RNN's layers differ from Marian's, so they keep names of their own.
            for name, parameter in module.named_parameters(recurse=False):
                views[f"s2s_{path}_{name}".replace(".", "_")] = torch.atleast_2d(parameter.detach().t())
    return views


def to_stored(model: Model, vocabs: Vocabs, languages: Sequence[str] = ()) -> StoredModel:
    """Return a copy of the model's weights and settings, ready to be written as a Marian file."""
    weights = {name: view.cpu().numpy().copy(order="C") for name, view in marian_views(model).items()}
    return StoredModel(
        weights, marian_config(model.architecture.shape, vocabs, model.architecture.joint), languages=languages
    )


def copy_matching(stored: StoredModel, model: Model) -> list[str]:
    """Take the weights that have the same name and shape; return the names of those left as they were."""
    unmatched = []
    for name, view in marian_views(model).items():
        if name in stored.weights and stored.weights[name].shape == view.shape:
            view.copy_(torch.from_numpy(stored.weights[name]))
        else:
            unmatched.append(name)
    return unmatched


def _lacks_weight(name: object, weight: object) -> UserError:
    return UserError(f"{name} lacks weights that its own settings call for, such as {weight}. Give another model.")


@torch.no_grad()
def frozen_model(stored: StoredModel, name: object) -> Model:
    """Return a model of a kind that cannot be trained, having tried it on one piece. Errors call it `name`."""
    try:
        model = MarianRnn(stored) if stored.shape.type == "s2s" else FrozenTransformer(stored)
        piece = torch.tensor([[EOS]])
        model.output(model(piece, piece == EOS, piece).hidden)
    except MissingWeightError as error:
        raise _lacks_weight(name, error) from error
    return model.eval()


def load_model(path: Path, vocabs: Vocabs, dropout: float = 0) -> Model:
    """Read a model file or a pretrained model's folder, and return the model in evaluation mode."""
    stored = StoredModel.read(path, vocabs)
    if untrainable_kind(stored):
        return frozen_model(stored, path)
    model = build_model(stored.shape, vocabs, dropout, stored.joint)
    missing = copy_matching(stored, model)
    if missing:
        raise _lacks_weight(path, missing[0])
    return model.eval()
