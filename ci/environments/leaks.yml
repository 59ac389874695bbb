# What the programs in harness/testing/field/reports need, and memray, which `watch` is compared with.
dependencies:
  - python=3.13
  - pytorch=2.14.1=cpu_mkl*
  - pytorch-lightning=2.6.6
  - torchmetrics=1.9.0
  - transformers=5.9.0
  - pandas=3.0.6
  - matplotlib-base=3.11.2
  - pillow=12
  - memray=1.19.2
