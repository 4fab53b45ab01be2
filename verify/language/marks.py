"""What each LaTeX command and Unicode sign stands for."""

from __future__ import annotations

# Ends a word without being a space, which would change the meaning of `1/2λ`.
BREAK = "\x01"

GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΦΨΩ",
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "  # noqa: SIM905
        "upsilon phi chi psi omega Gamma Delta Theta Lambda Phi Psi Omega".split(),
        strict=True,
    )
)


def _each(meanings: dict[str, str]) -> dict[str, str]:
    return {spelling: meaning for spellings, meaning in meanings.items() for spelling in spellings.split()}


COMMANDS = {name: letter for letter, name in GREEK.items()} | _each(
    {
        "left right middle big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr": BREAK,
        "displaystyle textstyle limits nolimits rm bf ! ( ) [ ]": BREAK,
        "mathrm mathbf mathit mathbb mathcal mathsf boldsymbol": BREAK,
        ", ; : > quad qquad enspace thinspace": " ",
        "cdot times ast": "*",
        "div": "/",
        "le leq leqslant": "≤",
        "ge geq geqslant": "≥",
        "lt": "<",
        "gt": ">",
        "ne neq": "≠",
        "approx simeq cong doteq approxeq": "≈",
        "equiv": "=",
        "sim": "~",
        "propto": "∝",
        "pm": "±",
        "in": "∈",
        "cup lor vee": "∪",
        "cap land wedge": "∩",
        "mid vert lvert rvert |": "|",
        "infty": "∞",
        "sum Sigma": "∑",
        "prod Pi": "∏",
        "int": "∫",
        "ldots dots cdots": "...",
        "{ lbrace": "{",
        "} rbrace": "}",
        "lbrack": "[",
        "rbrack": "]",
        "lfloor": "⌊",
        "rfloor": "⌋",
        "lceil": "⌈",
        "rceil": "⌉",
        "%": "%",
        "_": "_",
        "vartheta": "θ",
        "varphi": "φ",
        "varepsilon": "ε",
        "varrho": "ρ",
        "frac dfrac tfrac cfrac nicefrac sfrac": "\\frac" + BREAK,
        "binom dbinom tbinom": "\\binom" + BREAK,
        "choose": "\\choose" + BREAK,
        "root": "\\root" + BREAK,
        "over": "\\over" + BREAK,
        "bar overline": "\\bar" + BREAK,
        "hat widehat": "\\hat" + BREAK,
        "tilde widetilde": "\\tilde" + BREAK,
        "\\": ";",
    }
)
SIGNS = _each(
    {
        "− – — ‐ ‑": "-",
        "× · ⋅ ∙ • ∗ ✕": "*",
        "÷ ⁄ ∕": "/",
        "∼": "~",
        "≃ ≅ ≐": "≈",
        "⩽ ≦": "≤",
        "⩾ ≧": "≥",
        "∣": "|",
        "∨": "∪",
        "∧": "∩",
        "Σ": "∑",
        "Π": "∏",
        "√": f"{BREAK}sqrt{BREAK}",
        "∛": f"{BREAK}cbrt{BREAK}",
        "𝟙": f"{BREAK}indicator{BREAK}",
        "ˆ": "^",
        "\u200b \ufeff \u2061 \u2062": BREAK,
    }
)
ACCENTS = {"\u0304": "bar", "\u0305": "bar", "\u0302": "hat", "\u0303": "tilde"}
