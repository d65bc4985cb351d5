# The quality benchmark: the config that `bergamill init` prints, for TED talks on a CPU. The text is IWSLT 2015's
# (Cettolo et al. 2015; Luong and Manning 2015), detokenised, by TED and its volunteer translators under CC BY-NC-ND.
experiment:
  name: ted
  src: en
  trg: vi
  preset: laptop
  time-budget: 30m

datasets:
  train:
    - file_../../shared/data/iwslt15/train.[LANG].gz
  devtest:
    - file_../../shared/data/iwslt15/tst2012.[LANG].gz
  test:
    - file_../../shared/data/iwslt15/tst2013.[LANG].gz
