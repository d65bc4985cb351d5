# Mozilla's recipe with two teachers: weeks of GPU time. `bergamill plan` shows its jobs on any machine.
experiment:
  name: production
  src: en
  trg: de
  preset: production
  teacher-ensemble: 2
  bicleaner:
    dataset-thresholds: {opus_OpenSubtitles/v2018: 0.8, opus_ParaCrawl/v9: 0.7, opus_WikiMatrix/v1: 0.7}
  monocleaner:
    mono-src: {dataset-thresholds: {hplt_mono/v3.0: 0.5}}
    mono-trg: {dataset-thresholds: {hplt_mono/v3.0: 0.7}}

datasets:
  train:
    - opus_Europarl/v8
    - opus_News-Commentary/v16
    - opus_OpenSubtitles/v2018
    - opus_ParaCrawl/v9
    - opus_Tatoeba/v2023-04-12
    - opus_TED2020/v1
    - opus_WikiMatrix/v1
    - mtdata_Tilde-eesc-2017-deu-eng
  devtest: [flores_aug-mix_dev, sacrebleu_aug-mix_wmt18]
  test: [flores_devtest, ntrex_test, sacrebleu_wmt20]
  mono-src: [news-crawl_news.2021, hplt_mono/v3.0]
  mono-trg: [news-crawl_news.2021, hplt_mono/v3.0]
