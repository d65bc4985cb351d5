# A first model in minutes, on a CPU, from the messages of open-source programs. pip fetches their wheels and
# installs none. The text belongs to those projects and their translators, under each project's licence.
experiment:
  name: quickstart
  src: en
  trg: de
  preset: laptop
  held-out: {size: 500}
  alignment-effort: 0.2

datasets:
  # No devtest or test is named, so messages of four words or more are held out for them.
  train:
    - pypi_pretix==2026.8.0
    - pypi_gramps==6.0.8
    - pypi_indico==3.2.9
    - pypi_weblate==5.14.3
    - pypi_plone.app.locales==7.0.4
    - pypi_pretalx==2025.2.2
    - pypi_django-oscar==4.2.1
    - pypi_wagtail==8.1.1
    - pypi_jupyterlab-language-pack-de-DE==4.5.post3
  # Other programs, whose messages are taken in one language each. Merging drops those that train has too.
  mono-src: [pypi_sphinx==9.0.4]
  mono-trg: [pypi_django==5.2.20]

# A fraction of the preset's training.
marian-args:
  training-backward: {after-batches: 150, valid-freq: 150}
  training-teacher: {after-batches: 500, valid-freq: 250, transformer-dropout: 0, dec-depth: 1}
  training-student: {after-batches: 350, valid-freq: 175}
  training-student-finetuned: {after-batches: 20, valid-freq: 20}
  decoding-teacher: {beam-size: 2}
