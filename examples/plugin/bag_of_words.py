"""An architecture from outside the package: an encoder that sees no word order."""

from torch import nn

from nmtkit.architectures import Architecture, SequenceSettings
from nmtkit.models.parts import Memory
from nmtkit.models.sequence import SequenceModel


class BagOfWordsEncoder(nn.Module):
    def __init__(self, settings):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(settings.embedding_size, settings.width), nn.ReLU(), nn.LayerNorm(settings.width)
        )

    def forward(self, embeddings, mask):  # (batch, source, embedding), (batch, source)
        return Memory(self.layers(embeddings), mask)


class BagOfWords(SequenceModel):
    def __init__(self, settings, sizes):
        super().__init__(settings, sizes)
        self.encoder = BagOfWordsEncoder(settings)


ARCHITECTURE = Architecture(
    summary="A Transformer decoder over unordered source words",
    family="translation",
    network="bag_of_words:BagOfWords",
    settings=SequenceSettings(width=128),
)
