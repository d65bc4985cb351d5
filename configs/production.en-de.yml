# Mozilla's recipe with two teachers: weeks of GPU time. `bergamill plan` shows its jobs on any machine.
experiment:
  name: production
  src: en
  trg: de
  preset: production
  teacher-ensemble: 2

datasets:
  train:
    - url_https://www.statmt.org/europarl/v10/training/europarl-v10.de-en.tsv.gz
  mono-src:
    - url_https://data.statmt.org/news-crawl/en/news.2021.en.shuffled.deduped.gz
  mono-trg:
    - url_https://data.statmt.org/news-crawl/de/news.2021.de.shuffled.deduped.gz
