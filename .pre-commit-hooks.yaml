- id: lightning-compat-check
  name: lightning-compat check
  description: Report the constructs of old PyTorch Lightning that Lightning 2 refuses or ignores.
  entry: lightning-compat check
  language: python
  files: \.(py|ipynb|ya?ml)$
  require_serial: true
- id: lightning-compat-check-system
  name: lightning-compat check
  description: The same, with the lightning-compat that is already installed, which saves a second copy of torch.
  entry: lightning-compat check
  language: system
  files: \.(py|ipynb|ya?ml)$
  require_serial: true
