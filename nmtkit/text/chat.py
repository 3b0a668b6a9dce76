"""The tokens that a pretrained language model expects around what it is told."""

from dataclasses import dataclass

from nmtkit.text.vocabulary_base import Vocabulary


@dataclass(frozen=True)
class Turn:
    """A chat template around one message. The plain text on each side is encoded with it, as their tokens may merge."""

    opening: tuple[int, ...] = ()
    before: str = ""
    after: str = ""
    closing: tuple[int, ...] = ()

    def encode(self, message: str, vocabulary: Vocabulary) -> list[int]:
        """Up to where the reply begins. Nothing in the message can become a control token."""
        return [*self.opening, *vocabulary.encode(self.before + message + self.after), *self.closing]


@dataclass(frozen=True)
class Chat:
    plain: Turn
    """For text that is to be continued."""
    usual: Turn | None = None
    """None for a base model, which has no template."""
    direct: Turn | None = None
    """With reasoning turned off, where the template can do that."""
    controls: tuple[int, ...] = ()
    """The tokens that stand for no text."""
