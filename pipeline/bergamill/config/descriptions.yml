# What each key means, by the class of its section. The JSON Schema and docs/config-reference.md are made from it.
Config:
  extends: Another config, over which this one is laid. What the two runs share is [taken from that one's run](variants.md).
  experiment: The run's name, languages and choices.
  datasets: The text to learn from and to score on.
  dataset-options: Settings for single datasets, by their names as listed.
  continuation: Models, a vocabulary or corpora to start from.
  marian-args: Changes to the preset's models, under Marian's option names.
  study: What the `study` target compares.
  keep-intermediate-files: Keep each dataset's imported text after it is cleaned.
  skip-missing-datasets: Go on without a corpus that its server no longer has, as `run --skip-missing` does.
  mirrors: For an address prefix, a local folder or another server that has the same files.
  output-dir: Where runs go. A relative path is read from the working folder.
Experiment:
  name: The run's folder is OUTPUT_DIR/SRC-TRG/NAME.
  src: The source language's code, such as `en`, `fil`, `pt-BR`, `es-419` or `zh-Hant-TW`, in any case and with `-` or `_`.
  trg: The target language's code.
  preset: Model sizes and budgets. The default is `production`, or `laptop` with a time budget.
  time-budget: Wall time for the whole run on this machine, such as `8h` or `45m`. Sizes and schedules are chosen to fit it.
  both-directions: Also make a model from `trg` to `src`, in `export-reverse/`.
  reverse-training: How long the reverse direction's teacher and student train, as a share of the first direction's, from whose weights they start. With split vocabularies they start from nothing, and train as long.
  seed: Seeds sampling, shuffling and training.
  best-model: The dev metric that picks the kept model and decides early stopping.
  cleaning: The built-in cleaner's limits.
  cleaner: The program that cleans parallel text.
  opuscleaner-filters: A folder of OpusCleaner's filter files, or one file for all datasets.
  opuscleaner-mode: With `defaults`, only the folder's default.filters.json is used.
  bicleaner: How pairs are scored, and which are kept.
  monocleaner: Fluency thresholds for mono text.
  hplt-min-doc-score: The lowest HPLT document score that is read, from 0 to 10.
  held-out: The dev and test sets that are taken from train, or else from mono-src, where none is listed.
  mono-max-sentences-src: Caps on `mono-src`. One number is a cap for each dataset.
  mono-max-sentences-trg: Caps on `mono-trg`. One number is a cap for each dataset.
  corpus-max-sentences: A cap on the merged parallel corpus.
  parent-max-sentences: A cap on the merged datasets of other language pairs, which [train a parent](low-resource.md#other-language-pairs). With 0, none is trained.
  dev-max-sentences: A cap on the merged dev set.
  spm-sample-size: The number of lines from which the vocabulary is learnt. Without it, as many as have 60 million characters, which takes under 2 GB.
  segmenter: How words are cut into pieces.
  spm-vocab-size: The number of pieces, a multiple of 8. The preset's size shrinks to fit a small corpus; this one does not.
  spm-extra-pieces: The share of a unigram vocabulary's word pieces that make way for pairs of digits, parts of URLs, and common pieces in capitals.
  spm-vocab-split: Learn a vocabulary for each language. This is advised where their scripts differ.
  spm-norm-rule: How the vocabulary rewrites text. Every preset has `corpus`, which [keeps the target language's spelling](spelling.md). The others are `nmt_nfkc`, `nfkc`, `nfc`, `nfd`, `nfkc_translit_hbs`, `identity` and the path of a `.tsv` table.
  alignment-effort: Multiplies eflomal's iterations. Below 1, fewer than its three samplers run.
  alignment-shards: The number of jobs that share the alignment of a corpus.
  alignment-chunk-lines: The most lines that eflomal holds in memory at once. Without it, as many as have 100 million characters.
  augmentation: The probability with which each modifier changes a training line of a teacher or a student.
  student-augmentation: Higher probabilities for the student alone. A student that trains longer carries on with them, and its last state is kept.
  feed: "How lines reach a training. `opustrainer` prepares them while it trains; `shards` does so beforehand, in CPU jobs, and keeps up with a GPU."
  feed-lines: "Under `feed: shards`, a smaller corpus is augmented and encoded up to 32 times, until it has this many lines."
  split-chunks: The number of jobs that share the scoring or translation of a corpus.
  teacher-ensemble: The number of teachers. They differ only in their seed.
  distil: With `false` there is no teacher, and the student learns from the corpus itself. With `auto`, a time budget decides whether a teacher pays; without a budget it is `true`.
  backtranslate: Whether `mono-trg` is back-translated. A time budget turns it off while the parallel corpus still has more to teach.
  finetune: With `false`, `student-finetuned` is a copy of the student. A time budget on a CPU turns it off, unless `training-student-finetuned` is set.
  teacher-mode: "`two-stage` ends on the original corpus alone; `one-stage` mixes in back-translations throughout."
  teacher-decoder: The decoder of a single teacher. `marian` is Bergamill's own search, which ensembles always use. Named here, it writes what Marian does, which is worse for a pre-norm model.
  drop-faulty-translations: Whether translations and back-translations are dropped if they loop, or lose a number, name, placeholder, address, piece of code or emoji.
  cefilter-drop: The share of the teacher's translations that are dropped, those that the backward model finds least likely. With 0, none is scored.
  student-model: The student's shape.
  student-from-teacher: Start the student from those weights of the first teacher that fit.
  student-references: The share of human translations in the student's data.
  comet-model: A COMET model's folder or Hugging Face name, such as `Unbabel/wmt22-comet-da`. It adds that metric.
  license: The model's licence, for its card. An identifier such as `cc-by-4.0`, a name, or an address.
  release-checks: Limits for the export, measured on the dev set in the real engine.
ReleaseChecks:
  max-quantization-loss: The chrF that 8 bits may cost against the float student.
  max-shortlist-loss: The chrF that the shortlist may cost.
  max-empty: The share of translations that may be empty.
  max-looping: The share of translations that may repeat a stretch four times in a row.
  min-numbers-kept: The share of numbers that must come through with their value.
  min-placeholders-kept: The share of placeholders, such as `%(name)s` and `{0}`, that must come through unchanged.
  min-urls-kept: The share of URLs that must come through unchanged.
  min-names-kept: The share of unseen names that must come through unchanged, where both languages spell names alike.
  min-capitals-chrf: The chrF that text in capitals must get, as a share of what it gets as written. Case is ignored.
  min-foreign-words-kept: The share of words in a script of neither language that must come through unchanged.
  max-broken-characters: The share of translations that may have U+FFFD. Those of the check before count too.
  max-no-break-space-loss: The chrF that a no-break space in each sentence may cost.
  min-sentences-translated: The share of segments of two sentences in which both must be translated.
  min-quotations-kept: The share of quotations that must come out with two marks.
  max-empty-links: The share of words of four letters or more on which a link may come out empty.
  min-bleu: The BLEU that the dev set must get. It depends on the corpus, so it is checked only if you set it.
  on-miss: With `fail`, a model that misses a limit is not exported.
Datasets:
  train: Parallel corpora. A run with a [given teacher](teachers.md) needs none.
  devtest: Parallel text that is merged into one set, for validation, calibration and release checks.
  test: Test sets, which are scored one by one and used for nothing else.
  mono-src: Source text, which the teacher translates for the student.
  mono-trg: Target text, which is back-translated for the teacher.
  related: Parallel corpora of other language pairs. A `train` dataset that has `languages` counts as one.
  corrections: Pairs that an [update](continuing.md#corrections) learns, uncleaned. For one source, the last translation counts.
LimitChanges: &limits
  skip: The cleaning rules that are not applied.
  min-words: The fewest words on a side. For mono text the default is 2.
  max-words: The most words on a side. For mono text the default is 200.
  max-word-length: The most characters in a word.
  min-letter-words: The smallest share of words that start with a letter of the language's script.
  min-letters: The smallest share of characters that are such letters.
  max-ratio: How many times as long as the other a side may be, in both words and characters.
Cleaning:
  <<: *limits
  languages: Changes to these limits for one side, by its language's code.
DatasetOptions:
  kind: "A `dictionary` is a word list in `train`. Its entries are split into single translations, and are neither scored nor held out."
  format: The file's format, where its content misleads.
  encoding: A legacy encoding, such as `windows-1252`.
  delimiter: What stands between cells, such as `";"` or `tab`.
  quoting: Whether cells are quoted as a spreadsheet quotes them.
  header: Whether the first row names the columns.
  columns: "For source and target: a number from 1, or the name of a column, a field or a TMX language."
  member: The file to read in an archive. It may hold `[LANG]`.
  sheet: The names of the sheets to read in a workbook.
  join: Whether the entries of a `[LANG]` pair correspond by their keys or one by one, or have their sentences aligned.
  language-columns: Whether columns such as `source_lang` decide which rows are read.
  keep-unapproved: Also read translations that XLIFF or gettext marks as unapproved, fuzzy or rejected.
  encoder: A multilingual sentence encoder that aligns the dataset's documents, as a folder or a Hugging Face name.
  sha256: The SHA-256 of each of the dataset's files.
  cleaning: Changes to the limits for this dataset.
  references: Who translated a dev or test set. With `teacher`, its scores are [labelled so](teachers.md#a-run-with-no-parallel-text).
  weight: How many times as often its sentences are trained on.
  max-sentences: Take a sample of this many of its lines, before cleaning.
  languages: The source and target language of a dataset of another pair, on which a parent is trained first.
Thresholds: &thresholds
  default-threshold: Lines that score above it are kept. With 0, a dataset is not scored.
  dataset-thresholds: Thresholds by dataset name.
Bicleaner:
  <<: *thresholds
  scorer: The program that scores pairs.
  model: Bicleaner AI's model or the sentence encoder, as a folder or a Hugging Face name, in the place of the usual one.
Monocleaner: &mono
  mono-src: The setting for `datasets.mono-src`.
  mono-trg: The setting for `datasets.mono-trg`.
DocumentScores: *mono
HeldOut:
  size: The pairs that are drawn for each set, which are at most 5% of the corpus. Those that may have slipped are then left out.
  min-words: Sources of at least this many words are taken first.
MonoCaps:
  total: The most lines that are kept after merging.
  per-dataset: The most lines that are taken from each dataset.
Augmentation:
  upper-case: Both sides are put in capitals.
  title-case: Both sides are put in title case.
  remove-end-punct: The final punctuation mark is removed from both sides.
  typos: Typing errors are added to the source.
  no-break-space: A space of the source becomes a no-break space, as web pages have them.
  noise: A pair of random characters, the same on both sides, is added.
  inline-noise: The same random characters are put after two aligned words.
  copying: Made-up numbers, names, placeholders, addresses, code or emoji are put into both sides, where the word links say.
  stutter: A few target pieces are repeated in what the decoder reads, so that it learns to leave a loop.
  joining: A short pair is appended to the one before it, so that a model learns to translate long sentences to their end.
  quoting: A phrase and its translation are put in quotation marks.
Continuation:
  models: Pretrained models to use or to train further.
  vocab: An existing SentencePiece vocabulary. Name the same file twice for a joint one.
  corpora: Prepared corpora, which are neither cleaned nor scored.
  replay: The old text that an [update](continuing.md#corrections) mixes with its corrections.
Replay:
  corpora: Local files with a source, a tab and a translation on each line, plain or compressed.
  weights: The share of the sample that each corpus gives. They are equal by default.
  max-sentences: The size of the sample.
  corrections-share: The corrections are repeated until they are this share of the text.
GivenModels:
  backwards: The model that translates from the target language to the source.
  teacher: The model whose translations the student learns from.
  student: A float student, or an 8-bit export.
  parent: A model of another language pair, whose shape and weights the student starts from.
Parent:
  url: An export, a run's folder, or a Marian model's folder, file, archive or address.
  vocabs: Its vocabularies, the source's first, if they are not beside it.
  license: Its licence, for the model card, in the place of the one that its own card states.
GivenModel:
  urls: Folders, files, archives or addresses, one for each teacher; or a Hugging Face name, or a server. `url` takes one.
  mode: Whether to use it as it is, go on with its training schedule, or train afresh from its weights.
  type: The model's format. `default` also recognises OPUS-MT's.
  vocabs: The model's vocabularies, source first, if they are not in its folder.
  prefix: Text to put before each source.
  src-token: A multilingual Hugging Face model's token for the language that it reads.
  trg-token: Its token for the language that it writes.
  on-failed-trial: What the run does if the model fails its [trial](teachers.md#the-trial).
  model: With `type` `openai`, the [language model's](language-models.md) name on its server. The keys below are for that type too.
  prompt: Its instructions, with `{src}`, `{trg}` and optionally `{text}`.
  examples: A file of up to 50 pairs, which every request shows.
  glossary: A file of terms. A request names those that its sentence has.
  temperature: The temperature of its sampling.
  max-answer-tokens: The most tokens of an answer, reasoning included. The default is 64, and three for each byte of the source.
  parameters: Further fields of each request.
  moved-from: Earlier addresses of the same server, whose stored answers are then used.
  api-key-env: The environment variable that has the server's key. Without it, OpenAI's own host gets `OPENAI_API_KEY`, and any other server no key.
  concurrency: The most requests that are under way at once.
  requests-per-minute: The most requests that start in a minute.
  token-cap: The most tokens that the run may spend on this model, in prompts and answers.
  timeout: The seconds after which a request is tried again.
Sides: &sides
  src: The source side's file or address.
  trg: The target side's file or address.
GivenCorpora:
  parallel: A corpus to add to `datasets.train`.
  backtranslations: A corpus to use instead of back-translating `mono-trg`.
  distillation: The student's corpus. It needs no teacher.
GivenCorpus:
  <<: *sides
  tok-src: Mozilla's; ignored.
  tok-trg: Mozilla's; ignored.
  alignments: Mozilla's; ignored, since the corpus is aligned again.
MarianArgs:
  training-backward: The backward model.
  training-parent: The parent that datasets of other language pairs train. What is left out is as for the model that starts from it.
  training-teacher: Each teacher.
  training-student: The student.
  training-student-finetuned: Fine-tuning for 8 bits. What it does not set, it takes from the student.
  decoding-backward: Back-translation.
  decoding-teacher: The teachers' translation and evaluation.
Training:
  type: The kind of model. Only the backward one may be `s2s`.
  dim-emb: The model's width.
  dim-rnn: The width of an `s2s` model's GRUs.
  enc-depth: The number of encoder layers.
  dec-depth: The number of decoder layers.
  transformer-heads: The number of attention heads.
  transformer-dim-ffn: The width of the feed-forward blocks.
  transformer-ffn-activation: The activation function of the feed-forward blocks.
  transformer-decoder-autoreg: "`rnn` is the student's SSRU."
  optimizer: Muon takes the layers' matrices, and leaves the rest to Adam.
  optimizer-params: Adam's two betas and its epsilon.
  learn-rate: The highest learning rate.
  adam-rate-factor: Under Muon, Adam's rate as a multiple of `learn-rate`.
  weight-decay: Each update shrinks matrices by this times the rate.
  lr-warmup: The number of updates over which the rate rises.
  lr-decay-inv-sqrt: The update from which the rate falls by the inverse square root.
  lr-decay-linear: Let the rate fall to zero at `after-batches`.
  lr-decay-share: The last share of the training over which `lr-decay-linear` lowers the rate. Before it, the rate stays level.
  minimum-risk-share: About this share of the time, before `after-batches` or a budget ends the training, goes to learning from the model's own translations.
  clip-norm: The largest gradient norm; 0 is none.
  label-smoothing: The share of each target that is spread over all pieces.
  transformer-dropout: Dropout in a transformer.
  dropout-rnn: Dropout in an `s2s` model.
  exponential-smoothing: The rate of the moving average of the weights, which is what is validated and kept. Once `lr-decay-linear` has reached zero, the last weights take its place.
  guided-alignment-weight: The weight of the loss that trains attention on word links.
  guided-neighbour-weight: The weight of the loss that trains two heads of the first encoder layer to look one and two pieces back, which copying needs.
  copied-piece-weight: How many times a target piece counts in the loss if it is linked to the same piece in the source. It needs guided alignment.
  embedding-sharing: The share of an embedding's step that it takes together with the pieces that differ from it only in case or a first space.
  output-samples: On a CPU, an update scores only the batch's own pieces and about this many others, which are drawn at random. 0 scores all.
  sentencepiece-alphas: For source and target, how sharply segmentations are sampled; 0 takes the best one.
  mini-batch-words: The number of pieces in a batch, padding included.
  maxi-batch: The number of batches whose lines are sorted by length together.
  optimizer-delay: The number of batches in an update, however many GPUs share them.
  max-length: Longer pairs, in pieces, are left out.
  after-batches: The most updates; 0 is no limit.
  after-epochs: The most passes over the corpus; 0 is no limit.
  early-stopping: A stage ends after this many validations without a gain; 0 is never.
  valid-freq: The number of updates between validations.
  save-freq: The number of updates between checkpoints.
  disp-freq: The number of updates between progress lines.
  beam-size: The beam size in validation.
  precision: "`mixed` is 16 bits on a GPU, and bfloat16 on a CPU that is faster at it."
Decoding:
  beam-size: The beam size, and the number of translations from which chrF chooses.
  normalize: The power of the length by which scores are divided.
  mini-batch-words: The number of source pieces in a batch.
  max-length: Longer sources, in pieces, are left out.
  max-length-factor: How many times as long as its source a translation may be.
  maxi-batch: The number of lines that are sorted by length together.
  precision: "`mixed` is 16 bits on a GPU; on a CPU it is 8 bits in CTranslate2, and bfloat16 where that is faster."
  output-sampling: "`[topk, N]` draws each piece from the likeliest N."
Study:
  segmenters: The segmenters to compare. `bpe`, or else the first, is the baseline.
  side: The language that is studied.
  seeds: The number of runs of each experiment.
  vocab-size: The number of pieces, which is the same for all segmenters.
  max-sentences: The most lines to train on.
  model: The size of the models.
  larger-model: The size of the baseline's larger language model.
  updates: The number of updates of each language or translation model.
  fine-tuning-updates: The number of updates of each downstream task.
  mini-batch-words: The number of pieces in an update.
  learn-rate: Muon's highest rate. Fine-tuning takes a third.
  classification: A table of text and label, or CoNLL-U, whose label is the letters that begin a sentence's id.
  tagging: CoNLL-U, whose universal tags are predicted.
  generation: Pairs of a text and its paraphrase.
Size:
  dim-emb: The width.
  depth: The number of layers. A translation model has half as many again as its decoder.
TaskFiles: &task
  train: A `file_` or `url_` dataset to learn from. A tenth of it is the dev set.
  test: A dataset to score on.
GenerationFiles:
  <<: *task
  pivot: The files are parallel text, in which two translations of one sentence count as paraphrases.
