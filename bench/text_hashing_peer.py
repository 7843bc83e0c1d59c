"""scikit-learn's side of text_speed.py: reads texts as JSON, and prints the CPU seconds that hashing them takes."""

import json
import sys
import time

from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

WIDTH = 256
WORDS = HashingVectorizer(n_features=WIDTH, norm=None)
FRAGMENTS = HashingVectorizer(n_features=WIDTH, norm=None, analyzer="char_wb", ngram_range=(3, 3))


def embed(texts: list[str]) -> None:
    normalize(WORDS.transform(texts) + FRAGMENTS.transform(texts))


def main() -> None:
    texts = json.load(sys.stdin)
    embed(texts[:10])  # the warm-up
    before = time.process_time()
    embed(texts)
    json.dump(time.process_time() - before, sys.stdout)


if __name__ == "__main__":
    main()
