"""Two invented languages that a model learns in seconds. In the second, an adjective follows its noun."""

import random

import yaml

SRC, TRG = "qaa", "qab"
NOUNS = {
    "bolu": "wex", "dafi": "yol", "gemo": "zik", "hiku": "vun", "jano": "qof", "kelu": "xal",
    "mira": "cym", "nopi": "wug", "puda": "yeb", "rute": "zor", "sabo": "vaj", "tivi": "qit",
}  # fmt: skip
ADJECTIVES = {"alk": "fey", "emb": "cuy", "ilt": "xoy", "orn": "wiy", "usk": "zay", "arp": "voy"}
VERBS = {"stan": "ovva", "brel": "ezzi", "krim": "ixxo", "plod": "uffe", "trus": "aqqu", "gret": "ywwy"}
WORDS = NOUNS | ADJECTIVES | VERBS


def sentence(rng):
    """No word comes twice, so every link is certain."""
    first, second = rng.sample(list(NOUNS), 2)
    adjectives = [[word] if rng.random() < 0.8 else [] for word in rng.sample(list(ADJECTIVES), 2)]
    verb = rng.choice(list(VERBS))
    source = [*adjectives[0], first, verb, *adjectives[1], second]
    reordered = [first, *adjectives[0], verb, second, *adjectives[1]]
    return " ".join(source), " ".join(WORDS[word] for word in reordered)


def pairs(count, seed=0):
    rng, found = random.Random(seed), {}
    while len(found) < count:
        found.update([sentence(rng)])
    return list(found.items())


_ALL = pairs(2700)
TRAIN, DEV, TEST, MONO_SRC, MONO_TRG, UNSEEN = (
    _ALL[start:end] for start, end in ((0, 1500), (1500, 1560), (1560, 1620), (1620, 2000), (2000, 2600), (2600, 2700))
)


def write_tsv(path, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in rows))
    return path


def write_config(folder, experiment=None, datasets=None, **sections):
    """Write the toy corpora and a smoke config for them."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in (("train", TRAIN), ("dev", DEV), ("test", TEST)):
        write_tsv(folder / f"{name}.tsv", rows)
    write_tsv(folder / f"mono.{SRC}", [row[:1] for row in MONO_SRC])
    write_tsv(folder / f"mono.{TRG}", [row[1:] for row in MONO_TRG])
    config = {
        "experiment": {"name": "toy", "src": SRC, "trg": TRG, "preset": "smoke", **(experiment or {})},
        "datasets": {
            "train": ["file_train.tsv"],
            "devtest": ["file_dev.tsv"],
            "test": ["file_test.tsv"],
            "mono-src": ["file_mono.[LANG]"],
            "mono-trg": ["file_mono.[LANG]"],
            **(datasets or {}),
        },
        "output-dir": str(folder / "results"),
        **{name.replace("_", "-"): section for name, section in sections.items()},
    }
    path = folder / "config.yml"
    path.write_text(yaml.safe_dump(config))
    return path
