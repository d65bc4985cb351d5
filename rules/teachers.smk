# Try a given model first, let the teacher write references where there are none, and score a language model.


rule convert_teacher:
    """Convert the fine-tuned Hugging Face teacher for CTranslate2."""
    input:
        given=paths.given_model("teacher-1"),
        model=paths.model("teacher-1"),
    output:
        converted=directory(paths.TUNED_TEACHER),
    shell:
        COMMAND


rule try_model:
    """Try a given teacher or backward model on a few dev sentences, and stop the run if it cannot serve."""
    input:
        models=files.models_to_try,
        dev=files.dev_text(),
        after=files.tools("machine"),
    output:
        trial=paths.trial(),
    localrule: wiring.config.continuation.has_served_model
    shell:
        COMMAND


rule translate_held_out:
    """Have the teacher write the references of a dev or test set that is held out of mono text."""
    input:
        sources=paths.imported(dataset="held-out"),
        models=files.teachers(),
        after=files.before_using("teacher"),
    output:
        pairs=paths.imported(dataset="against-teacher"),
        stats=paths.teacher_reference_stats(),
    localrule: wiring.config.continuation.is_served("teacher")
    shell:
        COMMAND


rule evaluate_served_model:
    """Have a language model translate a test set, and score it. That needs the network, and no GPU."""
    input:
        models=files.evaluated_models,
        vocabs=files.evaluated_vocabs,
        test=paths.imported("test"),
        after=files.trial_of_evaluated,
    output:
        translations=paths.translations(),
        metrics=paths.metrics(),
    wildcard_constraints:
        model="|".join(files.layout.served_models) or "(?!)",
    localrule: True
    shell:
        COMMAND


ruleorder: evaluate_served_model > evaluate_model
