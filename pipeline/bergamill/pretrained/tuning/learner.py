"""Update and validate a Hugging Face model, for the training loop."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.nn import functional

from bergamill.config.options import Decoding
from bergamill.config.settings import TrainSettings
from bergamill.errors import UserError
from bergamill.nmt.batches import Batch, in_batches, make_batches, pad
from bergamill.nmt.decode.huggingface_pieces import Pieces
from bergamill.nmt.runtime import reduced_precision
from bergamill.nmt.train.process_group import ProcessGroup
from bergamill.nmt.train.schedule import learning_rate
from bergamill.nmt.train.validation import named_scores, selection_score
from bergamill.pretrained.tuning.model import Weights, set_weights, trained_parameters
from bergamill.text.hashing import hash64
from bergamill.text.streams import Row

# A larger batch is worked through in parts, whose logits then take 0.5 GB.
_LOGITS_AT_ONCE = 2**27
_IGNORED = -100
# Adafactor's steps are a share of a tensor's size, but of no less than this. Half of the adapters start at zero.
_LEAST_ADAPTER_SIZE = 0.1


class DevSet:
    def __init__(self, pairs: Sequence[Row], pieces: Pieces, settings: TrainSettings, length_ratio: float) -> None:
        examples = [pieces.example(src, trg) for src, trg in pairs]
        limit = settings.options.max_length
        kept = [index for index, each in enumerate(examples) if max(len(each.src), len(each.trg)) <= limit]
        if not kept:
            raise UserError("No dev pair is within the teacher's max-length. Raise it in marian-args.")
        self.pieces = pieces
        self.length_ratio = length_ratio
        self.examples = [examples[index] for index in kept]
        self.references = [pairs[index][1] for index in kept]
        self._metric = settings.best_model

    def selection_score(self, scores: dict[str, float]) -> float:
        return selection_score(scores, self._metric)


class HuggingFaceLearner:
    """Trains with Adafactor, whose state takes next to no memory, on one device."""

    def __init__(self, model: Any, settings: TrainSettings, device: torch.device) -> None:
        self.model = model.to(device).train()
        self.settings = settings
        self.group = ProcessGroup()
        self.updates = 0
        self.last_update = settings.options.after_batches
        self.carried_on_from = 0
        self.alphas: dict[str, float] = {}
        self.pieces = torch.zeros(())
        self._device = device
        self._loss = 0.0
        self._pieces_at_once = _LOGITS_AT_ONCE // model.config.vocab_size
        groups = [
            {"params": [weight], "eps": (None, _LEAST_ADAPTER_SIZE if "lora_" in name else 1e-3)}
            for name, weight in trained_parameters(model).items()
        ]
        self._optimizer = torch.optim.Adafactor(groups, foreach=False)

    def on_cores(self) -> AbstractContextManager[None]:
        return nullcontext()

    def _autocast(self) -> AbstractContextManager[Any]:
        # T5 and its kin overflow float16.
        is_reduced = reduced_precision(self._device, self.settings.options.precision) is torch.bfloat16
        return torch.autocast(self._device.type, torch.bfloat16, enabled=is_reduced)

    def _summed_loss(self, batch: Batch, label_smoothing: float = 0) -> Tensor:
        config = self.model.config
        src, src_mask, trg, trg_mask = (
            torch.from_numpy(array).to(self._device) for array in (batch.src, batch.src_mask, batch.trg, batch.trg_mask)
        )
        with self._autocast():
            logits = self.model(
                input_ids=src.masked_fill(~src_mask, config.pad_token_id),
                attention_mask=src_mask,
                decoder_input_ids=functional.pad(trg[:, :-1], (1, 0), value=config.decoder_start_token_id),
                use_cache=False,
            ).logits
        labels = trg.masked_fill(~trg_mask, _IGNORED).flatten()
        return functional.cross_entropy(
            logits.flatten(0, 1).float(), labels, reduction="sum", label_smoothing=label_smoothing
        )

    def update(self, batches: Sequence[Batch]) -> Tensor:
        options = self.settings.options
        self.updates += 1
        # Dropout follows the update, so resuming needs no random state.
        torch.manual_seed(hash64(f"{self.settings.seed} {self.updates}"))
        self.pieces = torch.tensor(sum(batch.pieces for batch in batches))
        self._loss = 0
        for part in (part for batch in batches for part in batch.parts(self._pieces_at_once)):
            loss = self._summed_loss(part, options.label_smoothing) / self.pieces.item()
            loss.backward()
            self._loss += loss.item()
        self.check_divergence()
        if self.model.config.model_type == "marian":
            # Its decoder starts from this row, which CTranslate2 takes to be zero.
            self.model.get_input_embeddings().weight.grad[self.model.config.pad_token_id] = 0
        for group in self._optimizer.param_groups:
            group["lr"] = learning_rate(options, self.updates, self.last_update, self.carried_on_from)
        self._optimizer.step()
        self._optimizer.zero_grad()
        return torch.tensor(self._loss)

    def check_divergence(self) -> None:
        if not math.isfinite(self._loss):
            raise UserError(
                f"Training diverged at update {self.updates}. In marian-args, lower the teacher's learn-rate."
            )

    def _translate(self, sources: list[list[int]], dev: DevSet) -> list[str]:
        config = self.model.config
        ids, mask = (torch.from_numpy(array).to(self._device) for array in pad(sources))
        start = [config.decoder_start_token_id, *dev.pieces.start]
        limit = Decoding().output_limit(round(dev.length_ratio * ids.shape[1]))
        search = transformers.GenerationConfig(
            max_new_tokens=min(limit, self.settings.options.max_length),
            num_beams=self.settings.options.beam_size,
            suppress_tokens=[dev.pieces.tokenizer.unk_token_id],
            decoder_start_token_id=config.decoder_start_token_id,
            eos_token_id=config.eos_token_id,
            pad_token_id=config.pad_token_id,
        )
        with self._autocast():
            found = self.model.generate(
                input_ids=ids.masked_fill(~mask, config.pad_token_id),
                attention_mask=mask,
                decoder_input_ids=torch.tensor([start] * len(sources), device=self._device),
                generation_config=search,
            )
        return [dev.pieces.text(each[len(start) :]) for each in found.tolist()]

    @torch.no_grad()
    def dev_scores(self, validator: DevSet) -> dict[str, float]:
        self.model.eval()
        batch_pieces = self.settings.options.mini_batch_words
        batches = [batch for _, batch in make_batches(validator.examples, min(batch_pieces, self._pieces_at_once))]
        cross_entropy = sum(self._summed_loss(each).item() for each in batches) / sum(each.pieces for each in batches)
        sources = [example.src for example in validator.examples]
        translations = in_batches(lambda batch: self._translate(batch, validator), sources, batch_pieces)
        self.model.train()
        language = self.settings.pair.trg if self.settings.pair else ""
        return named_scores(cross_entropy, translations, validator.references, language)

    def kept_weights(self) -> Weights:
        return {name: weight.detach().to("cpu", copy=True) for name, weight in trained_parameters(self.model).items()}

    def load_kept_weights(self, weights: Weights) -> None:
        set_weights(self.model, weights)

    def state_dict(self) -> dict[str, Any]:
        weights = {name: weight.detach() for name, weight in trained_parameters(self.model).items()}
        position = {"updates": self.updates, "carried-on-from": self.carried_on_from}
        return position | {"weights": weights, "optimizer": self._optimizer.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.updates = state["updates"]
        self.carried_on_from = state["carried-on-from"]
        self.load_kept_weights(state["weights"])
        self._optimizer.load_state_dict(state["optimizer"])
