# Check it with `bergamill plan FILE`, and start it with `bergamill run FILE`.
experiment:
  name: first
  src: $src
  trg: $trg
  # laptop: a CPU and under an hour. gpu: one card. production: Mozilla's recipe. smoke: seconds, to try things.
  preset: $preset
  # Wall time for the whole run. The models' sizes and training are chosen to fit it, in the place of the preset's.
  # Give it what you can spare, such as 8h: it ends sooner if more would not help.
  $time_budget
  # spm-vocab-size: 4000       # a multiple of 8; the preset has a default
  # spm-vocab-split: true      # a vocabulary for each language; advised where their scripts differ
  # student-model: tiny        # micro, small, tiny, base-memory or base
  # bicleaner:
  #   default-threshold: 0.5   # 0 keeps every pair

# Relative paths are read from this file's folder. `bergamill preview` shows what a dataset holds.
datasets:
  train:$train
  # Without these two, sentences are held out of train for them.
  devtest:$devtest
  test:$test
  # Text in one language. A teacher translates mono-src for the student, and mono-trg is back-translated. Under a
  # time budget they are used once the pairs have little more to teach.
  mono-src:$mono_src
  mono-trg:$mono_trg

$dataset_options
#   file_corpus.tsv: {weight: 2, columns: [2, 1]}
#   file_words.xlsx: {kind: dictionary}

$continuation

# Changes to the preset, under Marian's option names.
# marian-args:
#   training-teacher: {after-batches: 6000}

$mirrors# Read from the folder that you run in.
output-dir: results
