"""A job takes up only a checkpoint of its own settings."""

import pytest

import toy
from bergamill.config.loading import load_config
from bergamill.workflow.graph import Job
from bergamill.workflow.recording import record_outputs
from bergamill.workflow.records import RecordStore

JOB = Job(step_name="train_student", wildcards={}, inputs={}, outputs={"model": ["models/student/model.npz"]})


def test_the_checkpoint_of_other_settings_is_set_aside_until_they_are_back(tmp_path):
    checkpoint = tmp_path / "models/student/checkpoint.pt"
    checkpoint.parent.mkdir(parents=True)

    def interrupted_training(**options):
        """Return the checkpoint that the job finds, and leave one of its own."""
        config = load_config([toy.write_config(tmp_path, marian_args={"training-student": options})])
        with pytest.raises(KeyboardInterrupt), record_outputs(JOB, config, "", RecordStore(tmp_path)):
            found = checkpoint.read_text() if checkpoint.exists() else None
            checkpoint.write_text(str(options))
            raise KeyboardInterrupt
        return found

    assert interrupted_training(**{"learn-rate": 0.1}) is None
    assert interrupted_training(**{"learn-rate": 0.2}) is None
    assert interrupted_training(**{"learn-rate": 0.1, "after-batches": 9}) == "{'learn-rate': 0.1}"
