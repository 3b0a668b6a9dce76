"""Write the table by which languages in Latin letters are told apart.

    python examples/build_word_frequencies.py

The frequencies are those of Robyn Speer's wordfreq (`pip install wordfreq`), under CC BY-SA 4.0.
"""

import numpy as np
from wordfreq import available_languages, freq_to_zipf, get_frequency_dict, top_n_list

from nmtkit.text.detection import TABLE, word_hash
from nmtkit.text.scripts import scripts_in

UNLISTED = 2.8  # the Zipf frequency that any other word is taken to have
WORDS = {"en": 40_000, "fr": 20_000}
OTHERS = 6000
CODES = {"sh": "hr"}


def main():
    languages = sorted(code for code in available_languages() if scripts_in(top_n_list(code, 100), 0.5) == ["LATIN"])
    entries = sorted(
        (word_hash(word), owner, round(10 * (freq_to_zipf(frequency) - UNLISTED)))
        for owner, code in enumerate(languages)
        for word, frequency in list(get_frequency_dict(code).items())[: WORDS.get(code, OTHERS)]
        if word.replace("'", "").isalpha() and freq_to_zipf(frequency) > UNLISTED
    )
    hashes, owners, evidence = np.array(entries).T
    np.savez(
        TABLE,
        languages=[CODES.get(code, code) for code in languages],
        hashes=hashes.astype(np.uint32),
        owners=owners.astype(np.uint8),
        evidence=evidence.astype(np.uint8),
    )


if __name__ == "__main__":
    main()
