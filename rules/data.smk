# Bring each dataset in, describe it and clean it.


rule import_dataset:
    """Read a training dataset into the run folder."""
    output:
        text=paths.imported() if wiring.config.keep_intermediate_files else temp(paths.imported()),
        stats=paths.dataset_stats("download"),
    wildcard_constraints:
        role="train|mono-src|mono-trg|related|corrections",
    localrule: True
    shell:
        COMMAND


rule import_test_set:
    """Read a dev or test set into the run folder, where it stays."""
    input:
        corrections=files.corrections(),
    output:
        text=paths.imported(),
        stats=paths.dataset_stats("download"),
    wildcard_constraints:
        role="devtest|test",
        dataset=r"[a-z-]+_[\w-]+",
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    shell:
        COMMAND


rule analyze_dataset:
    """Chart a dataset's lengths, and count its scripts and duplicates."""
    input:
        text=paths.imported(),
    output:
        table=paths.analysis("tsv"),
        chart=report(
            paths.analysis("png"),
            caption="captions/analysis.rst",
            category="Data",
            labels={"role": "{role}", "dataset": "{dataset}"},
        ),
        summary=paths.analysis("json"),
    shell:
        COMMAND


rule clean_dataset:
    """Repair a dataset's text, and drop the lines that break a rule."""
    input:
        text=paths.imported(),
        # The imported text goes once it is cleaned, so it must have been analysed by then.
        after=[paths.analysis("json"), *files.tools("opuscleaner")],
    output:
        cleaned=paths.cleaned(),
        stats=paths.dataset_stats("clean"),
    conda:
        CONDA_ENVIRONMENT
    shell:
        COMMAND
