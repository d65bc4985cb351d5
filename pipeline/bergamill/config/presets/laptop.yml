# Tens of thousands of pairs on a CPU. With so few updates, Muon and a rate that falls to zero learn far
# more than Adam does, and copying needs help to be learnt at all: see docs/copying.md.
vocab-size: 4000
experiment:
  mono-max-sentences-src: {total: 40_000, per-dataset: 40_000}
  mono-max-sentences-trg: {total: 15_000, per-dataset: 15_000}
  dev-max-sentences: 1000
  spm-sample-size: 500_000
  spm-extra-pieces: 0.3
  split-chunks: 2
  alignment-effort: 0.6
  student-model: small-deep
  student-from-teacher: true
  student-references: 0.5
  augmentation:
    copying: 0.25
    stutter: 0.05
    joining: 0.05
    quoting: 0.02
    upper-case: 0.04
    title-case: 0.005
    remove-end-punct: 0.05
    typos: 0.01
    no-break-space: 0.01
    noise: 0.0005
    inline-noise: 0.005
marian-args:
  training-backward:
    <<: &short-training
      optimizer: muon
      lr-decay-linear: true
      weight-decay: 0.2
      label-smoothing: 0.1
      clip-norm: 1
      output-samples: 1000
      mini-batch-words: 1200
      maxi-batch: 50
      max-length: 100
      early-stopping: 0
      save-freq: 500
      disp-freq: 100
    type: s2s
    dim-emb: 128
    dim-rnn: 128
    learn-rate: 0.01
    lr-warmup: 40
    after-batches: 500
    valid-freq: 250
  training-teacher:
    <<: *short-training
    dim-emb: 128
    transformer-dim-ffn: 512
    transformer-heads: 4
    enc-depth: 3
    dec-depth: 2
    learn-rate: 0.006
    adam-rate-factor: 2
    lr-warmup: 50
    transformer-dropout: 0.1
    guided-alignment-weight: 0.2
    guided-neighbour-weight: 0.1
    copied-piece-weight: 2
    embedding-sharing: 0.5
    # The rate stays level until the last 40%, so that a finished model loses little by training on later.
    lr-decay-share: 0.4
    after-batches: 2600
    valid-freq: 650
  training-student:
    <<: *short-training
    learn-rate: 0.004
    adam-rate-factor: 2
    lr-warmup: 50
    guided-alignment-weight: 0.4
    guided-neighbour-weight: 0.1
    copied-piece-weight: 2
    embedding-sharing: 0.5
    lr-decay-share: 0.4
    after-batches: 4200
    valid-freq: 1400
  training-student-finetuned:
    learn-rate: 0.0002
    lr-warmup: 10
    lr-decay-share: 1
    minimum-risk-share: 0
    after-batches: 100
    valid-freq: 50
  decoding-backward: {beam-size: 2, max-length: 100}
  decoding-teacher: {beam-size: 4, max-length: 100}
