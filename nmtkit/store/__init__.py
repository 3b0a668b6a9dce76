"""The model folder: `config.json`, `model.safetensors` and the vocabulary."""
