"""The `marian-args` section of the config: how each model is trained and decodes."""

from typing import Self

from pydantic import field_validator, model_validator

from bergamill.config.base import Section
from bergamill.config.options import Decoding, Training


class MarianArgs(Section):
    training_backward: Training
    training_parent: Training | None = None
    training_teacher: Training
    training_student: Training
    training_student_finetuned: Training
    decoding_backward: Decoding
    decoding_teacher: Decoding

    @field_validator("training_teacher")
    @classmethod
    def _check_teacher(cls, options: Training) -> Training:
        if options.type != "transformer":
            raise ValueError("a teacher's type must be transformer. Remove the type key.")
        return options

    @field_validator("training_backward")
    @classmethod
    def _check_backward(cls, options: Training) -> Training:
        if options.guided_alignment_weight:
            raise ValueError("the backward model is trained before alignment. Remove guided-alignment-weight.")
        return options

    @field_validator("training_student")
    @classmethod
    def _check_student(cls, options: Training) -> Training:
        if (options.type, options.transformer_decoder_autoreg) != ("transformer", "rnn"):
            raise ValueError(
                "the engine runs only a transformer with an SSRU decoder. Remove the type and"
                " transformer-decoder-autoreg keys."
            )
        if options.transformer_ffn_activation != "relu":
            raise ValueError("relu is the only activation that all engines run. Remove transformer-ffn-activation.")
        for key, size in (("dim-emb", options.dim_emb), ("transformer-dim-ffn", options.transformer_dim_ffn)):
            if size % 64:
                raise ValueError(
                    f"{key} is {size}, but the 8-bit kernels need a multiple of 64. Try {size + 64 - size % 64}."
                )
        return options

    @model_validator(mode="after")
    def _check_finetuned_shape(self) -> Self:
        if self.training_student_finetuned.shape() != self.training_student.shape():
            raise ValueError(
                "training-student-finetuned cannot change the student's shape. Set sizes under training-student."
            )
        return self
