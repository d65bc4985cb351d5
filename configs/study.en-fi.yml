# Compares segmenters on Finnish: bergamill run configs/study.en-fi.yml --until study
# Tatoeba is by its contributors (CC BY 2.0 FR), and the Turku Dependency Treebank by Haverinen et al. (CC BY-SA 4.0).
experiment:
  name: study
  src: en
  trg: fi
  preset: laptop

datasets:
  # Merging removes the many pairs that the test set has too.
  train: [&tatoeba "url_https://www.manythings.org/anki/fin-eng.zip"]
  test:
    - url_https://raw.githubusercontent.com/Helsinki-NLP/OPUS-MT-testsets/ac0f19c/testsets/eng-fin/tatoeba-test-v2021-08-07.[LANG3]

study:
  segmenters: [bpe, unigram, byte-bpe, morfessor, statemorph]
  seeds: 3
  vocab-size: 4000
  model: {dim-emb: 96, depth: 2}
  larger-model: {dim-emb: 160, depth: 3}
  updates: 500
  fine-tuning-updates: 100
  # The label of a treebank's sentence is its genre, with which its id begins.
  classification: &treebank
    train: url_https://raw.githubusercontent.com/UniversalDependencies/UD_Finnish-TDT/5e3a88a/fi_tdt-ud-dev.conllu
    test: url_https://raw.githubusercontent.com/UniversalDependencies/UD_Finnish-TDT/5e3a88a/fi_tdt-ud-test.conllu
  tagging: *treebank
  # Two Finnish translations of one English sentence are taken as paraphrases.
  generation:
    train: *tatoeba
    test: url_https://raw.githubusercontent.com/Helsinki-NLP/OPUS-MT-testsets/ac0f19c/testsets/eng-fin/tatoeba-test-v2021-08-07.[LANG3]
    pivot: true

# A file that is not in its place here is downloaded.
mirrors:
  https://www.manythings.org/anki/fin-eng.zip: ../../shared/data/tatoeba/en-fi.tsv.gz
  ? https://raw.githubusercontent.com/Helsinki-NLP/OPUS-MT-testsets/ac0f19c/testsets/eng-fin/tatoeba-test-v2021-08-07.eng
  : ../../shared/data/tatoeba/challenge.en-fi.en.gz
  ? https://raw.githubusercontent.com/Helsinki-NLP/OPUS-MT-testsets/ac0f19c/testsets/eng-fin/tatoeba-test-v2021-08-07.fin
  : ../../shared/data/tatoeba/challenge.en-fi.fi.gz
  ? https://raw.githubusercontent.com/UniversalDependencies/UD_Finnish-TDT/5e3a88a/fi_tdt-ud-dev.conllu
  : ../../shared/data/treebank/fi_tdt-ud-dev.conllu.gz
  ? https://raw.githubusercontent.com/UniversalDependencies/UD_Finnish-TDT/5e3a88a/fi_tdt-ud-test.conllu
  : ../../shared/data/treebank/fi_tdt-ud-test.conllu.gz
