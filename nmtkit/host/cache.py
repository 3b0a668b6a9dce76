"""Where imported models and downloads are kept."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("NMTKIT_CACHE") or platformdirs.user_cache_dir("nmtkit"))
