"""Which expressions are re-enacted, with which of the rig's shapes, and the labels that they earn."""

import random
from dataclasses import dataclass, field

import numpy as np
from geometry import Array
from photos import ACTION_UNITS

SHAPES = {
    1: {"browInnerUp": 1.0}, 2: {"browOuterUp": 1.0}, 4: {"browDown": 1.0}, 5: {"eyeWide": 1.2},
    6: {"cheekSquint": 0.8, "cheekRaiser": 0.5}, 7: {"eyeSquint": 1.0}, 9: {"noseSneer": 1.0},
    10: {"mouthUpperUp": 0.8, "mouthShrugUpper": 0.3}, 12: {"mouthSmile": 0.85}, 14: {"mouthDimple": 1.0},
    15: {"mouthFrown": 1.0}, 16: {"mouthLowerDown": 0.7}, 17: {"mouthShrugLower": 1.0}, 18: {"mouthPucker": 0.9},
    20: {"mouthStretch": 1.0}, 24: {"mouthPress": 1.0, "mouthRollLower": 0.2, "mouthRollUpper": 0.2},
    26: {"jawOpen": 0.55}, 28: {"mouthRollLower": 0.9, "mouthRollUpper": 0.9}, 43: {"eyeBlink": 0.9},
}
UPPER_UNITS = (1, 2, 4, 5, 7, 43)
LOWER_UNITS = tuple(unit for unit in ACTION_UNITS if unit not in UPPER_UNITS)
# The empty ones go through all the same steps, so that the traces of those steps tell nothing.
UPPER = [(), (), (), (), (1,), (1, 2), (1, 2), (2,), (1, 2, 5), (1, 4), (1, 4), (1, 2, 4), (1, 4, 5), (4,), (4,), (4,),
         (4, 5), (4, 7), (4, 7), (4, 43), (5,), (7,), (43,), (43,), (43,), (43,)]
LOWER = [(), (), (), (), (9,), (9, 17), (9, 10), (6, 9, 10, 16), (10,), (10, 16), (6, 10, 16, 20), (10, 16, 26),
         (10, 15, 17), (12,), (12, 16), (6, 12, 16), (6, 10, 12, 16), (12, 26), (14,), (14, 24), (15,), (15,), (15, 17),
         (15, 16), (17,), (17, 24), (18,), (18, 26), (20,), (16, 20), (16, 20), (16, 20, 26), (24,), (26,), (16,),
         (28,)]
# What a real smile becomes once its corners are let down: a grimace with real teeth and folds.
GRIMACES = [(20,), (20,), (10, 20), (9, 10), (15, 20), (10, 15), (16, 20), (10,)]
# Grimaces seldom come without such brows, and smiles seldom with them.
DISTRESSED = [(4,), (4,), (4, 7), (4, 5), (1, 4), (1, 4), (1, 2, 4), (1, 4, 5), (1, 2, 4, 5), (1, 2, 5)]
AT_EASE = [(), (), (1, 2), (1, 2), (2,), (5,), (7,), (43,), (43,)]
# An action may or may not also look like these.
LOOKS_LIKE = {1: (2,), 2: (1,), 4: (7,), 6: (7, 43), 7: (6, 43), 9: (4, 6, 7, 10), 10: (9, 6), 12: (6, 14),
              14: (12, 24), 15: (17,), 16: (26, 20), 17: (15, 24), 18: (17, 25), 20: (15, 14), 24: (17, 28),
              28: (24, 17), 43: (7,)}


@dataclass
class Act:
    """The strength of each AU, 1 being strong, and the AUs whose labels it settles."""

    strengths: dict[int, float] = field(default_factory=dict)
    settles: tuple[int, ...] = ()
    # How much of the rig's smile is taken away.
    unsmile: float = 0
    # Only its lift, so that the mouth stays wide and the cheeks folded.
    keeps_width: bool = False

    def add(self, choices: list[tuple[int, ...]], settles: tuple[int, ...], most: float = 1.05) -> None:
        level = random.uniform(0.4, most)
        self.strengths |= {unit: level * random.uniform(0.8, 1.15) for unit in random.choice(choices)}
        self.settles += settles

    def weights(self) -> dict[str, float]:
        weights: dict[str, float] = {}
        for unit, strength in self.strengths.items():
            for name, weight in SHAPES[unit].items():
                weights[name] = weights.get(name, 0) + weight * strength
        return weights

    def labels(self, before: Array, lips_part: float) -> Array:
        """Intensities, given those of the photo. `lips_part` is the gap over the mouth's width."""
        labels = dict(zip(ACTION_UNITS, before, strict=True))
        for unit in self.strengths:
            labels |= {other: np.nan for other in LOOKS_LIKE.get(unit, ())}
        if self.unsmile:
            labels |= {12: 0, 6: np.nan, 10: np.nan, 14: np.nan}
        if 25 in self.settles and not self.unsmile:
            labels[25] = 0 if lips_part < 0.04 else np.nan if lips_part < 0.08 else min(4, 1.7 + 5 * lips_part)
        labels |= {unit: min(4, 1 + 2.6 * strength) for unit, strength in self.strengths.items()}
        return np.array([labels[unit] for unit in ACTION_UNITS])


def choose_act(intensities: Array) -> Act:
    """Something for the halves of this face that are at rest, or a grimace in place of its smile."""
    of = dict(zip(ACTION_UNITS, intensities, strict=True))
    act, brows_rest = Act(), all(of[unit] == 0 for unit in (1, 2, 4, 5, 43))
    if all(of[unit] == 0 for unit in LOWER_UNITS):
        act.add(LOWER, LOWER_UNITS)
    elif 1 <= of[12] <= 3 and brows_rest and random.random() < 0.45:
        act.add(GRIMACES if of[25] >= 2 else [(), (20,), (24,), (14,)], LOWER_UNITS, most=0.6)
        act.unsmile, act.keeps_width = random.uniform(0.17, 0.27) * of[12], True
        act.add(DISTRESSED, UPPER_UNITS)
        return act
    elif of[12] >= 2 and of[25] >= 2 and random.random() < 0.6:
        act.add(GRIMACES, LOWER_UNITS)
        act.unsmile = random.uniform(0.7, 1)
    if brows_rest and of[7] == 0 and (not act.settles or random.random() < 0.7):
        smiles = 12 in act.strengths or (of[12] > 0 and not act.unsmile)
        act.add(AT_EASE if smiles else UPPER + DISTRESSED * bool(act.unsmile), UPPER_UNITS)
    return act
