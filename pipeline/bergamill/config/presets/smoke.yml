# Seconds of training: enough to try a config or a cluster, and to learn a toy language. Copying takes longer.
based-on: laptop
vocab-size: 512
experiment:
  mono-max-sentences-src: {total: 1000, per-dataset: 1000}
  mono-max-sentences-trg: {total: 1000, per-dataset: 1000}
  corpus-max-sentences: 5000
  dev-max-sentences: 100
  held-out: {size: 100}
  spm-sample-size: 10_000
  spm-extra-pieces: 0
  split-chunks: 1
  alignment-effort: 0.1
  drop-faulty-translations: false
  student-model: micro
  student-references: 0.3
  augmentation: {copying: 0, stutter: 0, joining: 0, quoting: 0, upper-case: 0}
marian-args:
  training-backward:
    <<: &seconds {dim-emb: 64, mini-batch-words: 500, lr-warmup: 20, valid-freq: 50, save-freq: 50}
    dim-rnn: 64
    after-batches: 80
  training-teacher:
    <<: *seconds
    transformer-dim-ffn: 128
    enc-depth: 1
    dec-depth: 1
    learn-rate: 0.008
    transformer-dropout: 0
    guided-alignment-weight: 0.1
    guided-neighbour-weight: 0
    copied-piece-weight: 1
    embedding-sharing: 0
    lr-decay-share: 1
    after-batches: 150
  training-student:
    mini-batch-words: 500
    learn-rate: 0.006
    lr-warmup: 20
    guided-alignment-weight: 0.3
    guided-neighbour-weight: 0
    copied-piece-weight: 1
    embedding-sharing: 0
    lr-decay-share: 1
    after-batches: 150
    valid-freq: 50
    save-freq: 50
  training-student-finetuned: {after-batches: 10, lr-warmup: 2, valid-freq: 10}
  decoding-backward: {beam-size: 1}
  decoding-teacher: {beam-size: 2}
