"""The seeds that `make test` runs, each with the kinds of step that it is there to cover.

A change to the steps or the service can change what a seed covers. To choose again:

    make soak ARGS="--database sqlite -rP" | python -m tests.months.chosen_seeds

Then check that a chosen seed fails while `awaits_receipt` is made to return False. Not every restore shows
that fault, because reconcile may read the receipts before a slot is free.
"""

import json
import sys
from pathlib import Path

_FILE = Path(__file__).with_suffix(".json")
_COVERS = " covers "

CHOSEN = {int(seed): kinds for seed, kinds in json.loads(_FILE.read_text()).items()}


def line_for(seed, covered, seconds):
    return f"{seed}{_COVERS}{json.dumps([sorted(covered), round(seconds, 2)])}"


def choose(lines):
    """Each time, the seed that adds the most kinds for each second that it takes."""
    parts = (line.partition(_COVERS) for line in lines)
    runs = {int(seed): json.loads(run) for seed, _, run in parts if seed.isdecimal() and run}
    adds = {seed: set(kinds) for seed, (kinds, _) in runs.items()}
    chosen = {}
    while any(adds.values()):
        seed = max(sorted(adds), key=lambda seed: len(adds[seed]) / runs[seed][1])
        chosen[seed] = sorted(adds[seed])
        adds = {other: kinds - set(chosen[seed]) for other, kinds in adds.items()}
    return chosen


if __name__ == "__main__":
    _FILE.write_text(json.dumps(choose(sys.stdin), indent=2) + "\n")
