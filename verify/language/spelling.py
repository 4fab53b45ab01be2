"""Respelling pasted LaTeX, Unicode and console output as plain text, keeping track of positions."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from verify.language.errors import CaseError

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


_COMMANDS = {name: letter for letter, name in GREEK.items()} | _each(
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
        "over": "\\over" + BREAK,
        "bar overline": "\\bar" + BREAK,
        "hat widehat": "\\hat" + BREAK,
        "tilde widetilde": "\\tilde" + BREAK,
        "\\": ";",
    }
)
_SIGNS = _each(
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
_ACCENTS = {"\u0304": "bar", "\u0305": "bar", "\u0302": "hat", "\u0303": "tilde"}
# What TOML and Python make of the start of a LaTeX command inside double quotes.
_ESCAPES = {
    "\a": "a",
    "\b": "b",
    "\f": "f",
    "\v": "v",
    "\t(?=heta|au\\b|au_|imes|ext|frac|ilde|binom)": "t",
    "\r(?=ight|ho\\b|floor|vert)": "r",
    "\n(?=eq\\b|u\\b|u_)": "n",
}
_CONTROL = re.compile("|".join([*_ESCAPES, "[\x00-\x08\x0e-\x1f\x7f]"]))


def _unwrap(match: re.Match[str]) -> str:
    """A font or a box means nothing, but its braces still group where it is part of a longer formula."""
    before, after = match.string[: match.start()].rstrip(" $"), match.string[match.end() :].lstrip(" $.")
    wordy = re.fullmatch(r"[-\w\s\\%.,:]*", match[1]) and not re.match(r"\s*-", match[1])
    alone = re.search(r"(^|[=≈∝~(\[]|approx|propto|sim)$", before[-6:]) and re.match(
        r"$|[=≈]|\\[a)\]]", after
    )
    if (wordy and not before.endswith(("^", "_"))) or alone:
        return BREAK + match[1] + BREAK
    return "{" + match[1] + "}"


def _command(match: re.Match[str]) -> str:
    return " " if match[1].isspace() else _COMMANDS.get(match[1], BREAK + match[1] + BREAK)


def _cases(match: re.Match[str]) -> str:
    rows = [re.sub(r"[,\s]*&", " if ", row, count=1) for row in match[1].split("\\\\")]
    return f"{BREAK}cases(" + ";".join(row.rstrip(" \n,.;") for row in rows if row.strip()) + ")"


def _character(match: re.Match[str]) -> str:
    char = match[0]
    if char in _SIGNS or char == "≠":
        return _SIGNS.get(char, char)
    return "".join(_SIGNS.get(part, part) for part in unicodedata.normalize("NFKD", char))


def _script(match: re.Match[str]) -> str:
    return re.sub(".", _character, match[0])


def _repeating(match: re.Match[str]) -> str:
    whole, fixed, cycle = match.groups()
    return f"({whole}.{fixed}0+{cycle}/{'9' * len(cycle)}{'0' * len(fixed)})"


def _whole_range(match: re.Match[str]) -> str:
    """`{1, 2, ..., N}`, if it counts up in ones."""
    listed = [int(number) for number in re.findall(r"\d+", f"{match[1]},{match[2]}")]
    in_ones = listed == list(range(listed[0], listed[0] + len(listed)))
    return f" integers[{match[1]}, {match[3] or 'oo'}]" if in_ones else match[0]


def _whole_list(match: re.Match[str]) -> str:
    """`y_1, ..., y_n` and `y_1 + ... + y_n`."""
    return f"sum({match[1]}_i)" if match[2] == "+" else match[1]


def _braced(depth: int) -> str:
    return r"[^{}]*+" if depth == 0 else rf"(?:[^{{}}]++|\{{{_braced(depth - 1)}\}})*+"


_WRAPPER = r"\\(?:boxed|underline|fbox|mbox|text[a-z]{0,6}|math[a-z]{2,4}|operatorname\*?|boldsymbol|bm)\s*"
_GAP = f"[ {BREAK}]*+"
_LETTER = r"[^\W\d_]"
_DECIMAL = r"-?\d++\.\d*+(?:e[-+]?\d+)?"
_ONE = rf"(?:indicator|(?<![\w.])[I1]){BREAK}*+"
_LIMIT = rf"(\{{{_braced(2)}\}}|\S)"
Rule = tuple[str, str | Callable[[re.Match[str]], str]]

_LATEX: Sequence[Rule] = (
    (r"(\.\d++)\\(?:mathrm|text)\{[eE]([-+]?)\}\{?([-+]?\d+)\}?", r"\1e\2\3"),
    (r"(?:\{\}\^\{?(\w+)\}?)C_\{?(\w+)\}?", r" choose(\1, \2)"),
    (r"\\q?quad(?=[\w\s(.-]{0,20}(?:[<>]|\\[lg]eq?\b|\\in\b))", " if "),
    (r"\\(?:overset|stackrel)\{(?:[^{}]|\{[^{}]*\}){0,30}\}\{?\\sim\}?", "~"),
    (r"\\begin\{d?cases\}((?s:.){0,2000}?)\\end\{d?cases\}", _cases),
    (r"\\(?:begin|end)\{(?:equation|align|aligned)\*?\}|(?:\\\\\s*)?&(?=\s*(?:=|\\approx|\\propto))", " "),
    (r"\\(?:mathbb|mathbf|mathds|mathbbm)\s*(?:\{1\}|1)", f"{BREAK}indicator{BREAK}"),
    *[(rf"{_WRAPPER}\{{({_braced(6)})\}}", _unwrap)] * 2,
    (r"(?<=\d)\\,(?=\d{3}(?!\d))|\\(?:left|right)\.", ""),
    (r"(?<![\d.])(\d++)\.(\d*+)\\(?:overline|bar|dot)\{?(\d+)\}?", _repeating),
    (r"\\sqrt(?=\[)", "∜"),
    (r"\\([A-Za-z]+|(?s:.))", _command),
    ("∜", r"\\root"),
    (rf"(\\frac|\\binom){_GAP}(\w)", r"\1{\2}"),
    (rf"((?:\\frac|\\binom){_GAP}\{{[^{{}}]*\}}){_GAP}(\w)", r"\1{\2}"),
)
_UNICODE: Sequence[Rule] = (
    ("(?<![⁰¹²³⁴-⁹])([⁰¹²³⁴-⁹]++)⁄([₀-₉]+)", lambda match: f"({_script(match)})"),
    ("[⁰¹²³⁴-⁾ⁿⁱˣʸᵃᵇᵏᵐᵗᵝᶿᵅ]+", lambda match: "^{" + _script(match) + "}"),
    ("[₀-₎ₐ-ₜᵢⱼ]+", lambda match: "_{" + _script(match) + "}"),
    (r"(?<!\d)(\d*+)([¼-¾⅐-⅞])", lambda match: f"({match[1] or 0}+{match[2]})"),
    (r"[^\x00-\x7f]", _character),
    (f"({_LETTER})([{''.join(_ACCENTS)}])", lambda match: f"\\{_ACCENTS[match[2]]}{{{match[1]}}}"),
)
# Whatever has a subscript or an accent, once LaTeX and Unicode are spelt alike.
_NAMES: Sequence[Rule] = (
    (rf"{_ONE}_\{{?([(\[][^{{}}]{{0,200}}?[)\]])\}}?{_GAP}\(([^()]*)\)", rf"{BREAK}indicator(\2 in \1)"),
    (rf"{_ONE}_(?=\{{[^}}]{{0,200}}[<>≤≥∈])", f"{BREAK}indicator"),
    (rf"\bI_\{{({_braced(2)})\}}{_GAP}\(", r"pbeta(\1, "),
    (
        rf"^[\s${BREAK}]*∫{_GAP}_{_LIMIT}{_GAP}\^{_LIMIT}(.*)d{_GAP}(\w+)[\s$.{BREAK}]*$",
        r"\3 for \4 in [\1, \2]",
    ),
    (r"(\^\{2\}|\^2)(_\{[^{}]*\}|_\w)", r"\2\1"),
    (
        rf"\\(bar|hat|tilde){_GAP}(?:\{{{_GAP}(\w+){_GAP}\}}|({_LETTER}))",
        lambda match: f"{BREAK}{match[2] or match[3]}_{match[1]}{BREAK}",
    ),
    (f"[{''.join(GREEK)}](?=(\\d)?)", lambda match: BREAK + GREEK[match[0]] + ("" if match[1] else BREAK)),
    (rf"(?<={_LETTER}){BREAK}*_\{{\((1|n|N)\)\}}", lambda match: "_min" if match[1] == "1" else "_max"),
    (
        rf"(?<=\w){BREAK}*+_\{{([\w {BREAK}]+)\}}",
        lambda match: "_" + re.sub(f"[ {BREAK}]", "", match[1]) + BREAK,
    ),
    (f"(?<!{BREAK}){BREAK}++_{BREAK}*|_{BREAK}+", "_"),
)
# Prompts, remarks and habits of speech, which plain text may hold as well.
_HABITS: Sequence[Rule] = (
    (r"(^|[=≈])\s*+(?:(?:>>>?|##|#>|Out ?\[\d+\]:|\[1\](?=\s+[-\dI]))\s*)+", r"\1 "),
    (r"[$`]|(?<=[\d)])\s#.*", " "),
    (r"\{,\}", ","),
    (r"(?i)^\s*the |(?<=\)) distribution\b", ""),
    (r"(^|=)\s*+(?:@\(\w+\)|function ?\(\w+\)|lambda \w+:|[\w.]+ <- )", r"\1 "),
    (r"\bbetween (\S+) and ", r"\1 to "),
    (r"""['"]([-\d.e]*\d)['"]""", r"\1"),
    (r"(?<=[\d)}]) (?=\([^()]*[<>≤≥][^()]*\)\s*$)", " if "),
    (r"((?:^|=)\s*+[1-9]\d{0,2}) (\d{3})(?![\d^!*])", r"\1\2"),
    (r"(^|[=≈])\s*+\*\*([^*]++)\*\*", r"\1 \2"),
    (
        r"(?i)\((?:to )?(?:\d+ ?(?:d\.? ?p|s\.? ?f|sig[a-z. ]*|dec[a-z. ]*)|approx|rounded)\.?\)",
        "",
    ),
    (r"(?i)(?<=~)\s*+(?:iid|i\.i\.d\.?)|\biid\s*(?=~)", " "),
    (r"does(?: not|n't) exist|not defined", "undefined"),
    (r"(?<=\d) ([eE][-+]\d+\s*$)", r"\1"),
    (r"\b(\d+|n)C(\d+|[xk])\b", r"choose(\1, \2)"),
    (r"\{ ?(\d{1,20}),((?: ?\d{1,20},)*) ?\.\.\.(?:, ?([^{},]+))? ?\}", _whole_range),
    (r"(?<=\w)\[([ijk])\]", r"_\1"),
    (
        rf"(?<=[=(+{{|]){_GAP}([a-zA-Z])_?1{_GAP}([,+]){_GAP}(?:\1_?2{_GAP}\2{_GAP})?\.\.\.{_GAP}\2{_GAP}\1_?n(?={_GAP}(?:[-+,)\]}}]|$))",
        _whole_list,
    ),
    (r"(?<=\d)(?: [xX] |[xX])(?=10 ?(?:\^|\*\*) ?[({]?[-+]?\d)", "*"),
    (
        rf"(\[\s*+-?[\d.]++)\s++(?=[\d.]+\s*\])|((?:^|[=≈\[])\s*+{_DECIMAL})\s++(?={_DECIMAL}\s*(?:\]|$))",
        r"\1\2, ",
    ),
    (
        r"(?i)\b(inv|inverse|neg|negative|half|log|beta|chi|student|discrete)(?:'s)?[- ]"
        rf"(gamma|binom|binomial|bin|normal|cauchy|squared?|t|uniform)(?={_GAP}\([^()]*(?:,|\)\s*$))",
        lambda match: (
            match[0] if match[0].lower() in ("log gamma", "beta t", "beta-t") else match[1] + match[2]
        ),
    ),
)


@dataclass(frozen=True)
class Respelled:
    """`text[i]` came from position `origins[i]` of what was typed; there is one more origin for the end."""

    text: str
    origins: Sequence[int]

    def replaced(self, pattern: str, new: str | Callable[[re.Match[str]], str]) -> Respelled:
        parts: list[str] = []
        origins: list[int] = []
        done = 0
        for match in re.finditer(pattern, self.text):
            replacement = new(match) if callable(new) else match.expand(new) if "\\" in new else new
            parts += [self.text[done : match.start()], replacement]
            origins += self.origins[done : match.start()]
            origins += self._origins_of(match, replacement)
            done = match.end()
        if not parts:
            return self
        return Respelled("".join(parts) + self.text[done:], [*origins, *self.origins[done:]])

    def _origins_of(self, match: re.Match[str], replacement: str) -> list[int]:
        """The content of a wrapper keeps its own places, and anything else points at where it began."""
        start = self.origins[match.start()]
        if match.lastindex and match[0].endswith("}") and replacement[1:-1] == match[1]:
            return [start, *self.origins[match.start(1) : match.end(1) + 1]]
        return [start] * len(replacement)


def respell(text: str) -> Respelled:
    _refuse_control_characters(text)
    rules = [
        *(_LATEX if "\\" in text else ()),
        *(() if text.isascii() else _UNICODE),
        *(_NAMES if "\\" in text or "_" in text or not text.isascii() else ()),
        *_HABITS,
    ]
    respelled = Respelled(text, range(len(text) + 1))
    for pattern, new in rules:
        respelled = respelled.replaced(pattern, new)
    return respelled


def _refuse_control_characters(text: str) -> None:
    match = _CONTROL.search(text)
    if not match:
        return
    letters = {escape[0]: letter for escape, letter in _ESCAPES.items()}
    if match[0] not in letters:
        raise CaseError(f"there is a control character (code {ord(match[0])}) here", text, match.start())
    command = letters[match[0]] + re.split("[^A-Za-z]", text[match.end() :], maxsplit=1)[0]
    raise CaseError(
        f'"\\{command}" turned into a control character, because a backslash is an escape inside double '
        f"quotes; use single quotes in TOML ('\\{command}'), or a raw string in Python",
        text,
        match.start(),
    )
