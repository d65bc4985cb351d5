# No teacher is trained: google-t5/t5-small (Apache 2.0) translates the English side of Multi30k for the student.
# It needs the huggingface extra: pip install '.[huggingface]'
experiment:
  name: t5-teacher
  src: en
  trg: de
  preset: laptop
  # The student learns from the teacher alone. Without the filter, no backward model is needed either.
  student-references: 0
  cefilter-drop: 0

continuation:
  models:
    teacher:
      url: google-t5/t5-small
      type: huggingface
      mode: use
      prefix: "translate English to German: "

datasets:
  train:
    - url_https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw/train.[LANG].gz
  devtest:
    - url_https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw/val.[LANG].gz
  test:
    - url_https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw/test_2016_flickr.[LANG].gz

marian-args:
  decoding-teacher: {beam-size: 1}
  training-student: {learn-rate: 0.006, after-batches: 1200, valid-freq: 600}

# A file that this folder lacks is downloaded.
mirrors:
  https://raw.githubusercontent.com/multi30k/dataset/master/data/: ../../shared/data/multi30k
