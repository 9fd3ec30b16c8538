"""Made-up texts on three subjects."""

import random

from tests.crawler.sites import prose

WORDS = {
    "sport/cycling": "bicycle pedal saddle peloton sprocket handlebar derailleur velodrome",
    "sport/rowing": "oar scull regatta coxswain rigger boathouse stroke river",
    "cooking": "saucepan simmer onion butter oven recipe garlic dough",
}


def text(subject, variant):
    chance = random.Random(f"{subject} {variant}")
    return " ".join([*chance.choices(WORDS[subject].split(), k=30), prose(variant, 10)])


def page(subject, variant, links=()):
    """`links` are paths, or a mapping from each to its text."""
    texts = links if isinstance(links, dict) else dict.fromkeys(links, "more")
    anchors = "".join(f'<p>See <a href="{path}">{said}</a> too.' for path, said in texts.items())
    return f"<!doctype html><title>{prose(variant, 2)}</title><p>{text(subject, variant)}{anchors}"


def write_taxonomy(root, examples=10):
    for subject in WORDS:
        (root / subject).mkdir(parents=True)
        for number in range(examples):
            (root / subject / f"{number}.html").write_text(page(subject, f"{subject}{number}"))
    return root
