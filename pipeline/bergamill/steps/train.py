"""The steps that encode corpora and train models."""

from dataclasses import replace

from bergamill.steps.common.encoding import encoding_step
from bergamill.steps.common.keys import JobKey, TeacherKey
from bergamill.steps.common.training import training_step

ENCODE_FOR_BACKWARD = encoding_step(name="encode_for_backward", target="backward")


TRAIN_BACKWARD = training_step(
    name="train_backward", target="backward", key=JobKey, model="backward", typical_updates=100_000
)


ENCODE_FOR_PARENT = encoding_step(name="encode_for_parent", target="parent")


TRAIN_PARENT = replace(
    training_step(name="train_parent", target="parent", key=JobKey, model="parent", typical_updates=100_000),
    # A model cannot carry on from a parent that has changed under it.
    stopping_settings=(),
)


ENCODE_FOR_TEACHER = encoding_step(name="encode_for_teacher", target="teacher")


TRAIN_TEACHER = training_step(
    name="train_teacher", target="teacher", key=TeacherKey, model="teacher-{number}", typical_updates=200_000
)


TUNE_TEACHER = training_step(
    name="tune_teacher", target="teacher", key=TeacherKey, model="teacher-{number}", typical_updates=20_000, tunes=True
)


ENCODE_FOR_STUDENT = encoding_step(name="encode_for_student", target="student")


TRAIN_STUDENT = training_step(
    name="train_student", target="student", key=JobKey, model="student", typical_updates=300_000
)


FINETUNE_STUDENT = replace(
    training_step(
        name="finetune_student", target="finetune", key=JobKey, model="student-finetuned", typical_updates=15_000
    ),
    afterwards="bergamill.evaluation.model_choice:keep_better",
)
