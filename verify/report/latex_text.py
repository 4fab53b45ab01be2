"""Spells any text so that pdfLaTeX prints it, and never reads it as a command."""

from __future__ import annotations

import re
import unicodedata

from verify.report.document import printable

_TEXT = {
    **{char: "\\" + char for char in "#$%&_{}"},
    # A bracket after a row's end or an item would be read as its option, and so would a star.
    "[": "{[}", "]": "{]}", "*": "{*}",
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}", '"': "''",
    "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "…": r"\dots{}", "§": r"\S{}",
    "£": r"\pounds{}", "€": r"\texteuro{}", "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}",
    "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}",
    "¿": "?`", "¡": "!`",
}  # fmt: skip

_COMMANDS = (
    "αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa λlambda μmu "
    "νnu ξxi πpi ρrho σsigma ςvarsigma τtau υupsilon φvarphi ϕphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta "
    "ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega ≈approx ∝propto ±pm ∓mp ≤leq ≥geq ≠neq ∞infty ×times "
    "÷div ·cdot ⋅cdot √surd ∫int ∑sum ∏prod ∪cup ∩cap ∈in ∉notin →to ←leftarrow ⇒Rightarrow ∼sim ≡equiv "
    "∂partial ∀forall ∃exists ℓell ∣mid ⌊lfloor ⌋rfloor •bullet"
)
_MATH = {
    **{entry[0]: "\\" + entry[1:] for entry in _COMMANDS.split()},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),
    **{char: f"{{}}^{{{plain}}}" for char, plain in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿ", "0123456789-n", strict=True)},
    **{char: f"{{}}_{digit}" for digit, char in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    "−": "-", "⁄": "/", "°": r"{}^\circ", "′": "{}'",
}  # fmt: skip

_ACCENTS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u", "\u0307": ".",
    "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0323": "d", "\u0327": "c",
}  # fmt: skip

# A word longer than this may be broken anywhere, so that a long number does not run off the page.
_LONGEST_WORD = 40


def escaped(text: str) -> str:
    words = unicodedata.normalize("NFC", printable(text)).split(" ")
    return " ".join(
        (r"\allowbreak{}" * (len(word) > _LONGEST_WORD)).join(map(_spelt, word)) for word in words
    )


def ascii_math(latex: str) -> str:
    """A formula whose names may hold any letter."""
    return re.sub(r"[^\x00-\x7f]", lambda found: rf"\text{{{_spelt(found[0])}}}", latex)


def _spelt(char: str) -> str:
    """A character that the standard fonts lack is shown as its code point."""
    if char in _TEXT:
        return _TEXT[char]
    if char.isascii():
        return char
    if char in _MATH:
        return rf"\ensuremath{{{_MATH[char]}}}"
    decomposed = unicodedata.normalize("NFKD", char)
    if decomposed == char:
        return f"{{[}}U+{ord(char):04X}{{]}}"
    spelling = ""
    for part in decomposed:
        spelling = rf"\{_ACCENTS[part]}{{{spelling}}}" if part in _ACCENTS else spelling + _spelt(part)
    return spelling
