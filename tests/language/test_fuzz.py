"""Whatever is typed, reading it gives a record or a CaseError."""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from verify.language.errors import CaseError
from verify.language.vocabulary import FORMS, FUNCTIONS
from verify.model.families import FAMILIES
from verify.model.reading.claim import read_claim
from verify.model.reading.describe import describe
from verify.model.reading.estimator import METHODS
from verify.model.reading.quantity_names import SHAPES

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=200)

ATOMS = [
    "0", "1", "2", "-1", "0.5", "1.25", "1e30", "50%", "oo", "pi", "e", "mu", "y", "n", "tau", "y_i", "ybar",
    "k", "()", "[]", "TRUE", "otherwise", "λ", "½", "...",
]  # fmt: skip
OPERATORS = [*"+-*/^,;:=<|&~±≈∝ ", "", " on ", " for ", " in ", " if ", " or ", " observed ", r" \choose "]
CALLED = [
    *FUNCTIONS, *sorted(FORMS), *FAMILIES, *SHAPES, *METHODS, "N", "B", "c", "f", "Discrete", "integers",
    "dnorm", "pbinom", "qgamma", "phyper", "gampdf", "stats.beta", "t.interval", "y.sum",
]  # fmt: skip
FRAMES = [
    "(#)", "[#]", "{#}", "[#)", "|#|", "-#", "#!", "√#", "#²", r"\ln #", r"\sum #", r"\prod_{i=1}^{#} y_i",
    r"\sum_{k=0}^{3} #", r"\frac{#}{2}", r"\boxed{#}", r"\begin{cases} # & mu < 1 \\ 0 & else \end{cases}",
]  # fmt: skip


def _longer(inner):
    return st.one_of(
        st.tuples(inner, st.sampled_from(OPERATORS), inner).map("".join),
        st.builds(lambda frame, text: frame.replace("#", text), st.sampled_from(FRAMES), inner),
        st.builds(lambda f, a: f"{f}({', '.join(a)})", st.sampled_from(CALLED), st.lists(inner, max_size=3)),
    )


TEXTS = st.recursive(st.sampled_from(ATOMS), _longer, max_leaves=6) | st.text(max_size=12)
QUANTITIES = st.sampled_from(["mean", "mode", "posterior", "hpd(0.9)"]) | TEXTS


@SEEDED
@given(quantity=QUANTITIES, answer=TEXTS)
def test_a_claim_is_read_or_refused(heights, quantity, answer):
    try:
        assert read_claim(f"{quantity} = {answer}", heights).reading
    except CaseError as error:
        assert str(error)


@SEEDED
@given(key=st.sampled_from(["prior", "likelihood", "assume", "data"]), text=TEXTS)
def test_a_case_is_read_or_refused(read, key, text):
    data = {"y": [1, 2], "n": 2, "tau": 3}
    typed = {"prior": f"mu ~ {text}", "likelihood": f"y ~ {text}", "assume": text, "data": data | {"k": text}}
    fields = {"prior": "mu ~ Normal(0, 1)", "data": data, key: typed[key]}
    with suppress(CaseError):
        assert describe(read(**fields))[0].label == "prior"
