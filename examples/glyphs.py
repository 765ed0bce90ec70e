"""Draws letters from the DejaVu fonts as masks, for trying out shape completion. It needs Pillow.

    python examples/glyphs.py glyphs

glyphs/train gets the letters in several styles. glyphs/truth gets them in a style that training never sees,
and glyphs/holes the same with a grey box over each.
"""

import argparse
import string
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

SIDE = 88
HOLE = 26
TRAINING_STYLES = ["DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono", "DejaVuSerif", "DejaVuSerif-Bold"]
UNSEEN_STYLE = "DejaVuSansMono-Bold"


def draw_letter(letter: str, style: str) -> Image.Image:
    mask = Image.new("1", (SIDE, SIDE))
    font = ImageFont.truetype(f"{style}.ttf", SIDE - 10)
    ImageDraw.Draw(mask).text((SIDE / 2, SIDE / 2), letter, fill=1, font=font, anchor="mm")
    return mask.convert("L")


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw letters as masks.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for part in "train", "truth", "holes":
        (folder / part).mkdir(parents=True, exist_ok=True)
    for number, letter in enumerate(string.ascii_uppercase):
        for style in TRAINING_STYLES:
            draw_letter(letter, style).save(folder / "train" / f"{style}-{letter}.png")
        mask = draw_letter(letter, UNSEEN_STYLE)
        mask.save(folder / "truth" / f"{letter}.png")
        left, top = 20 + number * 7 % 23, 18 + number * 11 % 27
        mask.paste(128, (left, top, left + HOLE, top + HOLE))
        mask.save(folder / "holes" / f"{letter}.png")


if __name__ == "__main__":
    main()
