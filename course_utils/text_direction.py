"""Conversion between the order in which text is typed and the order in which it is drawn."""

import re
import unicodedata

# One letter for each bidirectional class: left-to-right, right-to-left, digit, separator inside
# a number, currency or percent sign, combining mark. Every other class is neutral.
CLASS_CODES = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D", "CS": "s", "ES": "s"}
CLASS_CODES |= {"ET": "t", "NSM": "m"}
MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")


def reorder_text(text: str) -> str:
    """Convert one line from logical order to left-to-right visual order, or back.

    Unlike the Unicode algorithm, which has no inverse, this takes the line's direction from the
    majority of its letters, which both orders share. Left-to-right text is unchanged.
    """
    if text.isascii():
        return text
    codes = "".join(CLASS_CODES.get(unicodedata.bidirectional(char), " ") for char in text)
    characters = list(text)
    is_right_to_left = codes.count("R") > codes.count("L")
    for span in re.finditer(".+" if is_right_to_left else "R(?:[^L]*[RD])?m*", codes):
        start, end = span.span()
        characters[start:end] = text[start:end].translate(MIRRORED)[::-1]
        # Numbers and left-to-right words inside the reversed span keep their own order.
        for run in re.finditer("L(?:[^R]*[LD])?m*|t*D+(?:sD+)*t*", span[0]):
            characters[end - run.end() : end - run.start()] = text[start:end][slice(*run.span())]
    return "".join(characters)
