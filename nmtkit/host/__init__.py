"""The machine that we run on: its cores and devices, its cache folder and its terminal."""
