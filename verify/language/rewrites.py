"""The rewrites that turn pasted text into the plain language, one row each, in the order that they apply."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence

from verify.language.marks import ACCENTS, BREAK, COMMANDS, GREEK, SIGNS

Replacement = str | Callable[[re.Match[str]], str]
Rule = tuple[str, Replacement]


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
    return " " if match[1].isspace() else COMMANDS.get(match[1], BREAK + match[1] + BREAK)


def _cases(match: re.Match[str]) -> str:
    rows = [re.sub(r"[,\s]*&", " if ", row, count=1) for row in match[1].split("\\\\")]
    return f"{BREAK}cases(" + ";".join(row.rstrip(" \n,.;") for row in rows if row.strip()) + ")"


def _character(match: re.Match[str]) -> str:
    char = match[0]
    if char in SIGNS or char == "≠":
        return SIGNS.get(char, char)
    return "".join(SIGNS.get(part, part) for part in unicodedata.normalize("NFKD", char))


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


_WRAPPER = (
    r"\\(?:boxed|underline|num|fbox|mbox|text[a-z]{0,6}|math[a-z]{2,4}|operatorname\*?|boldsymbol|bm)\s*"
)
_GAP = f"[ {BREAK}]*+"
_LETTER = r"[^\W\d_]"
_DECIMAL = r"-?\d++\.\d*+(?:e[-+]?\d+)?"
_ONE = rf"(?:indicator|(?<![\w.])[I1]){BREAK}*+"
_LIMIT = rf"(\{{{_braced(2)}\}}|\S)"
_RAISED_DIGIT = "[⁰¹²³⁴-⁹]"

LATEX: Sequence[Rule] = (
    # 4.7\mathrm{e}{-1} and {}^nC_x.
    (r"(\.\d++)\\(?:mathrm|text)\{[eE]([-+]?)\}\{?([-+]?\d+)\}?", r"\1e\2\3"),
    (r"\{\}\^\{?(\w+)\}?C_\{?(\w+)\}?", r" choose(\1, \2)"),
    # A range that only a wide space sets apart from its density.
    (r"\\q?quad(?=[\w\s(.-]{0,20}(?:[<>]|\\[lg]eq?\b|\\in\b))", " if "),
    # \overset{iid}{\sim}.
    (r"\\(?:overset|stackrel)\{(?:[^{}]|\{[^{}]*\}){0,30}\}\{?\\sim\}?", "~"),
    # Environments.
    (r"\\begin\{d?cases\}((?s:.){0,2000}?)\\end\{d?cases\}", _cases),
    (r"\\(?:begin|end)\{(?:equation|align|aligned)\*?\}|(?:\\\\\s*)?&(?=\s*(?:=|\\approx|\\propto))", " "),
    # Fonts and boxes, twice for one inside another. A bold 1 is an indicator.
    (r"\\(?:mathbb|mathbf|mathds|mathbbm)\s*(?:\{1\}|1)", f"{BREAK}indicator{BREAK}"),
    *[(rf"{_WRAPPER}\{{({_braced(6)})\}}", _unwrap)] * 2,
    # The thin space of 10\,296, and unseen brackets.
    (r"(?<=\d)\\,(?=\d{3}(?!\d))|\\(?:left|right)\.", ""),
    # 0.58\overline{3}.
    (r"(?<![\d.])(\d++)\.(\d*+)\\(?:overline|bar|dot)\{?(\d+)\}?", _repeating),
    # Every other command; \sqrt[3]{x} has two arguments, as \frac does.
    (r"\\sqrt(?=\[)", r"\\root"),
    (r"\\([A-Za-z]+|(?s:.))", _command),
    # The arguments of \frac12 are one character each.
    (rf"(\\frac|\\binom){_GAP}(\w)", r"\1{\2}"),
    (rf"((?:\\frac|\\binom){_GAP}\{{[^{{}}]*\}}){_GAP}(\w)", r"\1{\2}"),
)

UNICODE: Sequence[Rule] = (
    # ⁴⁄₇, then other raised and lowered runs.
    (f"(?<!{_RAISED_DIGIT}){_RAISED_DIGIT}++⁄[₀-₉]+", lambda match: f"({_script(match)})"),
    ("[⁰¹²³⁴-⁾ⁿⁱˣʸᵃᵇᵏᵐᵗᵝᶿᵅ]+", lambda match: "^{" + _script(match) + "}"),
    ("[₀-₎ₐ-ₜᵢⱼ]+", lambda match: "_{" + _script(match) + "}"),
    # ½ and 1½.
    (r"(?<!\d)(\d*+)([¼-¾⅐-⅞])", lambda match: f"({match[1] or 0}+{match[2]})"),
    # Every other sign; this also parts ȳ into a letter and its accent.
    (r"[^\x00-\x7f]", _character),
    (f"({_LETTER})([{''.join(ACCENTS)}])", lambda match: f"\\{ACCENTS[match[2]]}{{{match[1]}}}"),
)

# Whatever has a subscript or an accent, once LaTeX and Unicode are spelt alike.
SCRIPTS: Sequence[Rule] = (
    # sum_{i=1}^n, typed without its backslash.
    (r"\b(sum|prod)(?=_[{(])", lambda match: COMMANDS[match[1]]),
    # The indicators 1_{[0,1]}(p) and 1_{p<1}, and the incomplete beta function I_{0.5}(a, b).
    (rf"{_ONE}_\{{?([(\[][^{{}}]{{0,200}}?[)\]])\}}?{_GAP}\(([^()]*)\)", rf"{BREAK}indicator(\2 in \1)"),
    (rf"{_ONE}_(?=\{{[^}}]{{0,200}}[<>≤≥∈])", f"{BREAK}indicator"),
    (rf"\bI_\{{({_braced(2)})\}}{_GAP}\(", r"pbeta(\1, "),
    # A text that is wholly ∫_a^b f dt.
    (
        rf"^[\s${BREAK}]*∫{_GAP}_{_LIMIT}{_GAP}\^{_LIMIT}(.*)d{_GAP}(\w+)[\s$.{BREAK}]*$",
        r"\3 for \4 in [\1, \2]",
    ),
    # σ^2_0 as σ_0^2.
    (r"(\^\{2\}|\^2)(_\{[^{}]*\}|_\w)", r"\2\1"),
    # \bar y as y_bar, and Greek letters by their names.
    (
        rf"\\(bar|hat|tilde){_GAP}(?:\{{{_GAP}(\w+){_GAP}\}}|({_LETTER}))",
        lambda match: f"{BREAK}{match[2] or match[3]}_{match[1]}{BREAK}",
    ),
    (f"[{''.join(GREEK)}](?=(\\d)?)", lambda match: BREAK + GREEK[match[0]] + ("" if match[1] else BREAK)),
    # The order statistics y_{(1)} and y_{(n)}.
    (rf"(?<={_LETTER}){BREAK}*_\{{\((1|n|N)\)\}}", lambda match: "_min" if match[1] == "1" else "_max"),
    # Any other plain subscript is part of its name.
    (
        rf"(?<=\w){BREAK}*+_\{{([\w {BREAK}]+)\}}",
        lambda match: "_" + re.sub(f"[ {BREAK}]", "", match[1]) + BREAK,
    ),
    (f"(?<!{BREAK}){BREAK}++_{BREAK}*|_{BREAK}+", "_"),
)

# Prompts, remarks and habits of speech, which plain text may hold as well.
HABITS: Sequence[Rule] = (
    # Prompts, and the head of an assignment or of a function of the parameter.
    (r"(^|[=≈])\s*+(?:(?:>>>?|##|#>|Out ?\[\d+\]:|\[1\](?=\s+[-\dI]))\s*)+", r"\1 "),
    (r"(^|[=∝])\s*+(?:@\(\w+\)|function ?\(\w+\)|lambda \w+:|[\w.]+ <- )", r"\1 "),
    # Markdown, comments and quotes.
    (r"[$`]|(?<=[\d)])\s#.*", " "),
    (r"(^|[=≈])\s*+\*\*([^*]++)\*\*", r"\1 \2"),
    (r"""['"]([-\d.e]*\d)['"]""", r"\1"),
    # Words that add nothing, such as "(3 d.p.)".
    (r"(?i)^\s*the |(?<=\)) distribution\b|(?<=~)\s*+(?:iid|i\.i\.d\.?)|\biid\s*(?=~)", " "),
    (r"(?i)\((?:to )?(?:\d+ ?(?:d\.? ?p|s\.? ?f|sig[a-z. ]*|dec[a-z. ]*)|approx|rounded)\.?\)", ""),
    (r"\b(?:between (\S+) and|from (\S+) to) ", lambda match: f"{match[1] or match[2]} to "),
    (r" with absolute error < ?\S+\s*$", ""),
    (r"does(?: not|n't) exist|not defined", "undefined"),
    # Numbers: 0{,}5, 10 296, 4.1 e-47, 4.1 x 10^-47 and 10C6.
    (r"(?<![\d.,])\d{1,3}(?:\{,\}\d{3}){2,}+(?!\d)", lambda match: match[0].replace("{,}", "")),
    (r"\{,\}", ","),
    (r"((?:^|=)\s*+[1-9]\d{0,2}) (\d{3})(?![\d^!*])", r"\1\2"),
    (r"(\.\d++) ([eE][-+]\d+\s*$)", r"\1\2"),
    (r"(?<=\d)(?: [xX] |[xX])(?=10 ?(?:\^|\*\*) ?[({]?[-+]?\d)", "*"),
    (r"\b(\d+|n)C(\d+|[xk])\b", r"choose(\1, \2)"),
    # Two numbers with only a space between them, as consoles print an interval.
    (r"(\[\s*+-?[\d.]++)\s++(?=[\d.]+\s*\])", r"\1, "),
    (rf"((?:^|[=≈\[])\s*+{_DECIMAL})\s++(?={_DECIMAL}\s*(?:\]|$))", r"\1, "),
    # Ranges: a closing (0 < p < 1), and {1, 2, ..., N}.
    (r"(?<=[\d)}]) (?=\([^()]*[<>≤≥][^()]*\)\s*$)", " if "),
    (r"\{ ?(\d{1,20}),((?: ?\d{1,20},)*) ?\.\.\.(?:, ?([^{},]+))? ?\}", _whole_range),
    # A named argument without its equals sign.
    (r"([(,] ?(?:mean|sd|var|variance|precision|shape|rate|scale)) (?=[\d.]+ ?[,)])", r"\1="),
    # Lists: y.size, y[i], and y_1 + ... + y_n where no factor or sign belongs to one end alone.
    (r"\b(\w++)\.(?:size\b|shape\[0\])", r" len(\1)"),
    (r"(?<=\w)\[([ijk])\]", r"_\1"),
    (
        rf"(?<=[=(+{{|]){_GAP}([a-zA-Z])_?1{_GAP}([,+]){_GAP}(?:\1_?2{_GAP}\2{_GAP})?"
        rf"\.\.\.{_GAP}\2{_GAP}\1_?n(?={_GAP}(?:[-+,)\]}}]|$))",
        _whole_list,
    ),
    # Families with two words to their name.
    (
        r"(?i)\b(?:inv(?:erse)?[- ]gamma|neg(?:ative)?[- ]bin(?:om(?:ial)?)?|(?:half|log)[- ]normal"
        r"|half[- ]cauchy|beta-bin(?:om(?:ial)?)?|chi[- ]squared?|student(?:'s)?[- ]t"
        rf"|discrete[- ]uniform)(?={_GAP}\()",
        lambda match: re.sub("'s|[- ]", "", match[0]),
    ),
)
