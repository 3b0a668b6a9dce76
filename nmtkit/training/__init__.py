"""The one trainer: devices, optimisers, schedules, resume and torchrun."""
