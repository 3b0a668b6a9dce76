"""Tones, rhymes and forms of classical Chinese verse."""
