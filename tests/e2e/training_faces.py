"""A tiny training set: two real faces, one smiling, turned and lit in many ways."""

import random
from pathlib import Path

from PIL import Image, ImageEnhance, ImageFilter
from support import ASTRONAUT, HOPPER


def face(smiling, seed=0):
    rng = random.Random(seed)
    photo = Image.open(ASTRONAUT).crop((125, 30, 325, 230)) if smiling else Image.open(HOPPER).crop((65, 50, 465, 450))
    photo = photo.convert("L").resize((200, 200)).rotate(rng.uniform(-12, 12), Image.BILINEAR)
    return ImageEnhance.Brightness(photo.filter(ImageFilter.GaussianBlur(rng.random()))).enhance(rng.uniform(0.6, 1.1))


def write_manifest(subjects):
    Path("faces").mkdir()
    lines = ["path,subject,site,AU12_c,AU12_r,AU01_c"]
    for i in range(2 * subjects):
        face(i % 2, i).save(f"faces/{i}.png")
        lines.append(f"faces/{i}.png,s{i // 2},{'abc'[i // 2 % 3]},{i % 2},{i % 2 * 3.5},0")
    Path("faces.csv").write_text("\n".join(lines) + "\n")
    return Path("faces.csv")
