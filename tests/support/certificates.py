"""Certificates of small random nets, damage to their files, and the checker's answer beside that of enumeration.

Run as a module from `tests/`, with a number of seeds, it prints the counts for each kind of damage.
"""

import io
import json
import math
import re
import sys
import tempfile
import warnings
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from random import Random

import hcpn
from boosting import Channel, Ensemble, Rule, to_net
from hcpn.support.budget import Undecided
from support import missing_values, random_nets
from support.brute_force import BruteForce
from verification.certificate import check
from verification.certificate.shape import shape_of
from verification.certificate.writing import write_files

LIMITS = [1.0, 2.0]
#: A point in each stretch that the limits make, also once one has moved by an ulp either way.
POINTS = [0.0, *(math.nextafter(limit, way) for limit in LIMITS for way in (0, limit, 3)), 1.5, math.inf]


def answer(folder):
    """None if the checker accepts the folder's files, and otherwise its reason."""
    try:
        with redirect_stdout(io.StringIO()):
            check.main(str(folder / "net.pnml"), str(folder / "certificate.json"))
    except SystemExit as stop:
        return stop.code
    return None


def write(net, folder):
    """The files that `certify` would write if it took the net for sound."""
    write_files(net, shape_of(net.flat, "P_in", "P_out"), folder)


def violations(net):
    """The properties that fail on the grid, in some order of steps."""
    parts = net.flat.places[net.flat.place_position("P_in")].colour.sort.parts
    axes = [POINTS if part.sort is hcpn.REAL else [*(("Num", p) for p in POINTS), ("Missing", ())] for part in parts]
    found = BruteForce(net, [(first, second) for first in axes[0] for second in axes[1]], max_states=200)
    return found.violated or (set() if found.complete else {"too many states"})


def _paths(random, optional, depth, path=()):
    if depth == 0 or random.random() < 0.15:
        return [path]
    feature = random.choice(random_nets.FEATURES)
    operand = random.choice([*LIMITS, *LIMITS, [1.0, 2.0], [(1.0, 2.0)]])
    sides = ["in", "not in"] if isinstance(operand, list) else random.choice([["<=", ">"], ["<", ">="]])
    if feature in optional:
        sides[random.randrange(2)] += " or missing"
    return [leaf for side in sides for leaf in _paths(random, optional, depth - 1, (*path, (feature, side, operand)))]


def random_net(random):
    """With missing values, sets, dead rules, single precision, vectors and compact trees."""
    optional, count = random_nets.FEATURES[: random.randrange(3)], random.choice([1, 1, 2])
    is_joint = count > 1 and random.random() < 0.5
    shared = [_paths(random, optional, 2) for _ in range(2)]

    def stages():
        trees = shared if is_joint else [_paths(random, optional, 2) for _ in range(3 - count)]
        return [[Rule(path, random.choice([-2.0, -0.7, 0.3, 2.5])) for path in tree] for tree in trees]

    model = Ensemble(
        random_nets.FEATURES,
        [Channel(0.2, stages()) for _ in range(count)],
        learning_rate=0.1,
        classes=random.choice([None, [False, True]]) if count == 1 else ["a", "b"],
        may_be_missing=optional,
        float32=random.random() < 0.3,
        joint=is_joint,
    )
    return to_net(model, compact=random.random() < 0.2)


def _substitute(text, pattern, random, new):
    """Replace one of the matches, if there is any."""
    found = random.choice(list(re.finditer(pattern, text)) or [None])
    return text[: found.start()] + new(found) + text[found.end() :] if found else text


def one_ulp(text, random):
    def moved(found):
        return repr(math.nextafter(float(found[0]), random.choice([0, 3])))

    return _substitute(text, r'(?<=name=")[12]\.[0-9]+(?=")', random, moved)


def missing_side(text, random):
    """One test lets a missing value pass if it did not, and the other way round."""
    ids = {name: key for key, name in re.findall(r'id="(\w+)" name="((?:at_|above|below)\w*)"', text)}
    pairs = [(ids[name], ids[f"{name}_or_missing"]) for name in ids if f"{name}_or_missing" in ids]
    others = dict([*pairs, *(pair[::-1] for pair in pairs)])
    pattern = rf'(?<=declaration=")({"|".join(others) or "none"})(?=")'
    return _substitute(text, pattern, random, lambda found: others[found[0]])


def an_arc(text, random):
    places = re.findall(r'[pP]lace id="(\w+)"', text)
    pattern, new = random.choice(
        [
            (r"<arc .*\n", lambda _: ""),
            (r'source="(\w+)" target="(\w+)"', lambda found: f'source="{found[2]}" target="{found[1]}"'),
            (r'(?<=(?:source|target)=")p\d+|(?<=ref=")p\d+', lambda _: random.choice(places)),
            (r'<arc id="\w+"(.*\n)', lambda found: f'{found[0]}<arc id="twin"{found[1]}'),
            (r'value="\d"><integer', lambda _: f'value="{random.randrange(4)}"><integer'),
        ]
    )
    return _substitute(text, pattern, random, new)


def a_body(text, random):
    swaps = {"&lt;=": "&lt;", "&lt;": "&lt;=", "&gt;": "&gt;=", "&gt;=": "&gt;", "+": "/", "*": "-"}
    pattern, new = random.choice(
        [
            (r'(?<=name=")(&[lg]t;=?|[+*])(?=")', lambda found: swaps[found[0]]),
            (r"<def><and>(.*)</and></def>", lambda found: f"<def><or>{found[1]}</or></def>"),
            (r"<def><or>(.*)</or></def>", lambda found: f"<def><and>{found[1]}</and></def>"),
            (r"<def>(<(?:and|or)>.*)</def>", lambda found: f"<def><not><subterm>{found[1]}</subterm></not></def>"),
            (r'(?<=name=")~?[02]\.[1-7](?=")', lambda _: random.choice(["Real.posInf", "Real.negInf", "0.0"])),
        ]
    )
    return _substitute(text, pattern, random, new)


def a_second_token(text, random):
    pattern, new = random.choice(
        [
            (r'value="1"><(natural|positive)', lambda found: f'value="{random.choice("022")}"><natural'),
            (r"<numberof>.*</numberof>", lambda found: f"<add>{f'<subterm>{found[0]}</subterm>' * 2}</add>"),
        ]
    )
    return _substitute(text, pattern, random, new)


def a_hidden_transition(text, random):
    """A copy of a transition, under its own name or another, with or without its arcs."""

    def with_twin(found):
        twin = re.sub(r'<arc id="a', '<arc id="twin', found[0].replace(f'"{found[1]}"', '"hidden"'))
        twin = twin.replace("<name><text>", "<name><text>" + random.choice(["", "other"]), 1)
        return found[0] + random.choice([twin, twin, twin.splitlines(keepends=True)[0]])

    return _substitute(text, r'<transition id="(\w+)".*\n(?:<arc .*\n)*', random, with_twin)


def a_priority(text, random):
    place = random.choice(re.findall(r'[pP]lace id="(\w+)"', text))
    arc = f'<{random.choice(["reset", "inhibitor"])} place="{place}" position="0"/>'
    detail = random.choice(['<priority value="1"/>', arc])
    mark = f'<toolspecific tool="hcpn" version="1">{detail}</toolspecific>'
    return _substitute(text, "</transition>", random, lambda found: mark + found[0])


TEXT_DAMAGE = [one_ulp, missing_side, an_arc, a_body, a_second_token, a_hidden_transition, a_priority]


def _damaged_tree(tree, random):
    at, leaves = random.randrange(len(tree)), [node for node in tree if isinstance(node, str)]
    if isinstance(tree[at], str) or random.random() < 0.2:
        split_again = [["x1", [[1.0, 2.0]], True], tree[at], tree[at]]
        tree[at : at + 1] = random.choice([[], [random.choice(leaves)], split_again])
    elif random.random() < 0.3 or not tree[at][1]:
        tree[at][2] = not tree[at][2]
    else:
        ends, side = random.choice(tree[at][1]), random.randrange(2)
        ends[side] = random.choice([math.nextafter(float(ends[side]), random.choice([0, 3])), "nan", "inf", "-inf"])


def damage_certificate(folder, random):
    hints = json.loads((folder / "certificate.json").read_text())
    channel = random.choice(hints["channels"])
    if (kind := random.random()) < 0.8:
        _damaged_tree(random.choice(channel["stages"])["tree"], random)
    elif kind < 0.9:
        random.choice([channel["stages"], hints["channels"]]).pop()
    else:
        channel["counter"], channel["accumulator"] = channel["accumulator"], channel["counter"]
    (folder / "certificate.json").write_text(json.dumps(hints))


def damaged(seed, folder):
    """Write the files of a net, damage them, and give the kind of damage."""
    random = Random(seed)
    net = random_net(random)
    write(net, folder)
    path, damage = folder / "net.pnml", random.choice([*TEXT_DAMAGE, None, None, None])
    if damage:
        kind, text = damage.__name__, path.read_text()
        if (changed := next((new for _ in range(9) if (new := damage(text, random)) != text), None)) is None:
            return damaged(seed + 10**6, folder)
        path.write_text(changed)
    elif random.random() < 0.3:
        kind = "the certificate"
    else:
        kind, net = "an edit", edited(net, random)
        try:  # with the best certificate that can be made for it, or else with the old one
            write(net, folder)
        except Undecided:
            hcpn.write(net, path)
    if kind == "the certificate" or random.random() < 0.1:
        damage_certificate(folder, random)
    return kind


def truth(folder):
    try:
        return "faulty" if violations(hcpn.read(folder / "net.pnml")) else "sound"
    except hcpn.FormatError:
        return "no net"


def edited(net, random):
    while True:
        try:
            return random_nets.mutated(net, random, random_nets.MUTATIONS + missing_values.MUTATIONS)
        except (AttributeError, ValueError, TypeError):  # an edit that was written for another shape
            continue


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        counts, folder = Counter(), Path(scratch)
        for seed in range(int(sys.argv[1])):
            counts[damaged(seed, folder), truth(folder), answer(folder) is None] += 1
    for (kind, found, is_accepted), count in sorted(counts.items()):
        print(f"{kind:20} {found:7} {'accepted' if is_accepted else 'rejected'} {count:6,}")
