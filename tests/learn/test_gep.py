import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from etmap.learn.gep import GEP, Breeder, gene_bounds
from etmap.learn.predictors.genes import OPERATORS, gene_text, gene_values

X = np.random.default_rng(0).uniform(1, 3, (150, 2))
A, B = X.T
FUNCTIONS = {**vars(np), "a": A, "b": B}
TERMINALS = st.sampled_from(["x0", "x1", "0.5", "3"])


def test_a_gene_is_read_level_by_level_and_its_rest_is_silent():
    gene = ["sqrt", "*", "+", "-", "x0", "x1", "3", "x1", "x0", "x0", "x0"]
    assert gene_text(gene, ["a", "b"]) == "sqrt(((a + b) * (3 - b)))"
    assert gene_values(gene, np.array([[7.0, 1.0]])) == pytest.approx([4])


@pytest.mark.parametrize("symbol", OPERATORS)
def test_each_operator_is_printed_as_it_is_worked_out(symbol):
    gene = [symbol, "x0", "x1"]
    printed = eval(gene_text(gene, ["(a/4)", "(b/4)"]), FUNCTIONS)
    assert printed == pytest.approx(gene_values(gene, X / 4))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("law", "search"),
    [
        (A * B + np.sin(A), {"linking": "add", "generations": 150}),
        # Genes of the default length find this product in only one run of five.
        (
            A * np.exp(B) * np.cos(A),
            {"linking": "multiply", "head": 1, "genes": 3, "population": 400, "generations": 30},
        ),
    ],
)
def test_evolves_a_known_law(law, search, seed):
    """Rounding sends a seed down another path on another system, so luck must play no part."""
    model = GEP(**search, random_state=seed).fit(X[:100], law[:100])
    assert model.predict(X[100:]) == pytest.approx(law[100:], abs=1e-3)


@pytest.mark.parametrize("linking", ["add", "multiply"])
def test_the_printed_formula_is_the_model(linking):
    model = GEP(linking=linking, generations=15).fit(X * [10, 0.01], np.sqrt(A + B**3))
    values = {"a": A * 10, "b": B * 0.01}
    exec(model.formula(["a", "b"], target="et0"), FUNCTIONS, values)
    assert values["et0"] == pytest.approx(model.predict(X * [10, 0.01]), abs=1e-4)


def test_a_pole_between_the_data_points_is_never_used():
    x = np.concatenate([-A, A])[:, None]
    model = GEP(generations=30).fit(x, 1 / x[:, 0])
    assert np.isfinite(model.predict([[0.0]])).all()
    assert gene_bounds(["/", "1", "x0"], [(-3, 3)]) is None


@settings(max_examples=200)
@given(
    head=st.lists(st.sampled_from(list(OPERATORS)) | TERMINALS, min_size=4, max_size=4),
    tail=st.lists(TERMINALS, min_size=5, max_size=5),
    low=st.floats(-2, 2),
)
def test_a_genes_values_stay_within_its_bounds(head, tail, low):
    if bounds := gene_bounds(head + tail, [(low, low + 2)] * 2):
        values = gene_values(head + tail, X - 1 + low)
        assert bounds[0] - 1e-6 <= values.min() <= values.max() <= bounds[1] + 1e-6


@given(head=st.integers(1, 8), genes=st.integers(1, 4), seed=st.integers(0, 99))
def test_breeding_keeps_the_best_and_keeps_operators_out_of_tails(head, genes, seed):
    rng = np.random.default_rng(seed)
    breeder = Breeder(head, np.arange(5), np.arange(5, 8), operator_count=5, rng=rng)
    parents, errors = breeder.random(51, genes), rng.random(51)
    young = breeder.next_generation(parents, errors)
    assert young.shape == parents.shape
    assert (young[0] == parents[errors.argmin()]).all()
    assert (young[:, :, head:] >= 5).all()
