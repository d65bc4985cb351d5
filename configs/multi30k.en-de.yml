# Image captions, on a CPU. Multi30k is by Elliott, Frank, Sima'an and Specia (2016), for non-commercial use.
experiment:
  name: multi30k
  src: en
  trg: de
  preset: laptop
  time-budget: 11m
  release-checks: {min-numbers-kept: 0.97, max-looping: 0.01, min-bleu: 36}

datasets:
  train:
    - url_https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw/train.[LANG].gz
  devtest:
    - url_https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw/val.[LANG].gz
  test:
    - url_https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw/test_2016_flickr.[LANG].gz
  # Further descriptions of the training images, written apart in each language. A larger budget uses them.
  mono-src:
    - url_https://raw.githubusercontent.com/multi30k/dataset/master/data/task2/raw/train.2.[LANG].gz
    - url_https://raw.githubusercontent.com/multi30k/dataset/master/data/task2/raw/train.3.[LANG].gz
    - url_https://raw.githubusercontent.com/multi30k/dataset/master/data/task2/raw/train.4.[LANG].gz
  mono-trg:
    - url_https://raw.githubusercontent.com/multi30k/dataset/master/data/task2/raw/train.1.[LANG].gz

# A file that this folder lacks is downloaded.
mirrors:
  https://raw.githubusercontent.com/multi30k/dataset/master/data/: ../../shared/data/multi30k
