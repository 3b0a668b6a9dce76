"""`python -m nmtkit`, which is also how `torchrun -m nmtkit train` starts."""

from nmtkit.cli.app import main

main()
