# Bring in the models and corpora that the run is given.


rule take_model:
    """Bring a model that the run is given into its folder."""
    output:
        folder=directory(paths.given_model()),
    wildcard_constraints:
        model=r"backward|student|teacher-\d+",
    localrule: True
    shell:
        COMMAND


rule take_parent:
    """Bring the model of another pair that the run starts from into its folder."""
    output:
        folder=directory(paths.PARENT),
    localrule: True
    shell:
        COMMAND


rule take_corpus:
    """Bring a corpus that the run is given into its folder."""
    output:
        text=paths.given_corpus(),
        stats=paths.dataset_stats("download", "given", "{corpus}"),
    localrule: True
    shell:
        COMMAND


rule merge_given:
    """Take duplicates and dev and test sentences out of a corpus that the run is given."""
    input:
        parts=paths.given_corpus(),
        reserved=paths.reserved("given-{corpus}"),
    output:
        merged=paths.corpus("given-{corpus}"),
        stats=paths.merge_stats("given-{corpus}"),
    shell:
        COMMAND
