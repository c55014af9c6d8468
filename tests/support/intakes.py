"""A model with every kind of intake, whose answer spells out how it read each feature."""

from boosting import Channel, Ensemble, Rule
from hcpn.net.intakes import Intake

JOBS = ("clerk", "cook", "nurse")
INTAKES = {
    "the job": Intake(JOBS, takes_unseen=True, none="category"),
    "town": Intake(("Ayr", "Bath"), none="refused"),
    "rooms": Intake((2, 5)),
    "floor": Intake((-1.5, 3.0), takes_unseen=True),
    "owner": Intake((False, True)),
    "pay": Intake(needs_doubles=True, needs_dense=True),
    "id": Intake(is_ignored=True),
}
ROW = {"the job": "cook", "town": "Bath", "rooms": 5, "floor": 3.0, "owner": True, "pay": 1.5, "id": "A-17"}


def positions(intakes, may_be_missing=()):
    """A regressor whose value has a digit for each feature: the position of its case, or 9 if it is missing."""
    stages = []
    for digit, (feature, intake) in enumerate(intakes.items()):
        rules = [Rule([(feature, "in", intake.doubles_of([n]))], n * 10**digit) for n in range(len(intake.cases))]
        gaps = [Rule([(feature, "in or missing", [])], 9 * 10**digit)] * (feature in may_be_missing)
        stages += [rules + gaps] if rules else []
    return Ensemble(list(intakes), [Channel(0.0, stages)], intakes=intakes, may_be_missing=may_be_missing)


MODEL = positions(INTAKES, ["the job"])
