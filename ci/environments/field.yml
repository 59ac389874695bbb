# What the programs in harness/testing/field need. conda-forge has no torchvision for a newer PyTorch.
dependencies:
  - python=3.12
  - pytorch=2.13.0=cpu_mkl*
  - pytorch-lightning=2.6.6
  - torchmetrics=1.9.0
  - transformers=5.9.0
  - accelerate=1.13.0
  - datasets=5.0.1
  - timm=1.0.27
  - torchvision=0.28.0=cpu*
  - fastapi=0.136.3
  - uvicorn=0.48.0
  - gunicorn=25.3.0
  - pandas=3.0.6
  - matplotlib-base=3.11.2
  - pillow=12
