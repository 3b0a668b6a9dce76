"""Word vectors from a text file or from a trained model."""

from pathlib import Path

from nmtkit import files
from nmtkit.convert.vectors import WordVectors, read_vectors
from nmtkit.errors import NmtkitError
from nmtkit.runtime.loading import find_model


def load_vectors(source: files.PathLike, encoding: str = "utf-8") -> WordVectors:
    """A model with separate vocabularies gives those of the language that it reads."""
    path = Path(source)
    if str(source) == "-" or (path.exists() and not path.is_dir()) or path.suffix in (".txt", ".gz", ".vec"):
        return read_vectors(source, encoding)
    folder = find_model(source)
    weights, vocabulary = folder.weights(), folder.vocabularies.source
    name = "source_embedding.weight" if "source_embedding.weight" in weights else "embedding.weight"
    if name not in weights:
        raise NmtkitError(f"{source} has no tensor called {name}")
    ids = [index for index in range(len(vocabulary)) if index not in vars(vocabulary.specials).values()]
    return WordVectors([vocabulary.token(index) for index in ids], weights[name][ids])
