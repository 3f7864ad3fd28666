"""How many of the first likely slips are roles that were changed at random."""

import json
import random

import tomllib

from parts.corpora import Corpus
from parts.held import Held
from parts.report import parser, print_table

CHANGED_SHARE = 0.05
FIRST = 100


def main() -> None:
    arguments = parser(__doc__, has_halves=False).parse_args()
    held, corpus = Held(arguments.held, arguments.work), Corpus(arguments.corpora / "court-roles")
    tree = tomllib.loads((arguments.corpora / corpus.name / "labels.toml").read_text(encoding="utf-8"))
    siblings = {role: [one for one in roles if one != role] for roles in tree.values() for role in roles}
    lines = held.run("convert", corpus.file("train"), "--to", "jsonl").output.split("\n")
    documents = [json.loads(line) | {"id": str(number)} for number, line in enumerate(lines) if line]
    roles = [(one["id"], entity) for one in documents for entity in one["entities"] if siblings.get(entity["label"])]
    chance = random.Random(0)
    changed = set()
    for name, entity in chance.sample(roles, round(CHANGED_SHARE * len(roles))):
        entity["label"] = chance.choice(siblings[entity["label"]])
        changed.add((name, entity["start"], entity["end"]))
    path = held.work / "slipped.jsonl"
    path.write_text("".join(json.dumps(one) + "\n" for one in documents), encoding="utf-8")
    slips = json.loads(held.run("check", path, *corpus.tree_option(), "--slips", FIRST, "--json").output)
    found = sum((one["id"], one["start"], one["end"]) in changed for one in slips)
    print_table(
        ["Roles", "Changed", f"Among the first {FIRST} slips"], [[*map(str, (len(roles), len(changed), found))]]
    )


if __name__ == "__main__":
    main()
