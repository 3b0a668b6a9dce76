"""What torch, the engine and search agree on: their interface, position tables and int8 weights."""
