"""All that decides which weights a model has. It needs no torch."""

from dataclasses import dataclass

from bergamill.config.options import Shape


@dataclass(frozen=True)
class Architecture:
    shape: Shape
    # The sizes of the vocabularies.
    src_size: int
    trg_size: int
    # Whether both sides share their embeddings.
    joint: bool
    # Whether the output layer's weight is the target's embeddings.
    tied: bool = True
    # Whether a transformer normalises the input of each block, and not its output.
    pre_norm: bool = False
    # The feed-forward width of a transformer's decoder, if it is not the encoder's.
    decoder_dim_ffn: int | None = None

    @property
    def embedding_names(self) -> tuple[str, str]:
        """Marian's names for the source's and the target's embeddings."""
        return ("Wemb", "Wemb") if self.joint else ("encoder_Wemb", "decoder_Wemb")
