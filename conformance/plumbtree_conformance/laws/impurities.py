"""Laws of entropy, the Gini value and the errors of regression."""

from ..definitions import (
    chance_of_differing,
    least_distance,
    mutual_information,
    pairwise_scatter,
    surprise,
)
from ..operations import Codes, Numbers
from ..probe import Probe
from .stating import CODE, NUMBER, columns, law, varied

LABELS, PAIRS = columns(CODE), columns(CODE, CODE)


@law("entropy is the mean surprise, in bits", "entropy", LABELS)
@law("intrinsic value is the entropy of the column", "intrinsic_value", LABELS)
def mean_surprise(call: Probe, labels: Codes) -> None:
    call.expect(call(labels), surprise(labels))


@law("H(X, Y) = H(X) + H(Y) − I(X; Y)", "joint_entropy", PAIRS)
def joint(call: Probe, values: Codes, labels: Codes) -> None:
    shared = mutual_information(values, labels)
    call.expect(call(values, labels), surprise(values) + surprise(labels) - shared)


@law("H(Y ∣ X) = H(X, Y) − H(X)", "conditional_entropy", PAIRS)
def chain_rule(call: Probe, values: Codes, labels: Codes) -> None:
    pairs = list(zip(values, labels, strict=True))
    call.expect(call(values, labels), surprise(pairs) - surprise(values))


@law("gain is mutual information", "information_gain", PAIRS)
def gain(call: Probe, values: Codes, labels: Codes) -> None:
    call.expect(call(values, labels), mutual_information(values, labels))


@law("gain is never negative", "information_gain", PAIRS)
def gain_is_not_negative(call: Probe, values: Codes, labels: Codes) -> None:
    call.require(call(values, labels) >= -call.tolerance, "the gain is negative")


@law("an ID column gains Ent(D)", "information_gain", LABELS)
def id_column(call: Probe, labels: Codes) -> None:
    call.expect(call(list(range(len(labels))), labels), surprise(labels))


@law("gain ratio is I(X; Y) / H(X)", "gain_ratio", varied(PAIRS, 0))
def ratio(call: Probe, values: Codes, labels: Codes) -> None:
    call.expect(call(values, labels), mutual_information(values, labels) / surprise(values))


@law("Gini is the chance that two draws differ", "gini", LABELS)
def two_draws(call: Probe, labels: Codes) -> None:
    call.expect(call(labels), chance_of_differing(labels))


@law("the Gini index is the Gini value of a random row's branch", "gini_index", PAIRS)
def branch_of_a_row(call: Probe, values: Codes, labels: Codes) -> None:
    branches = [[y for x, y in zip(values, labels, strict=True) if x == own] for own in values]
    call.expect(call(values, labels), sum(map(chance_of_differing, branches)) / len(values))


@law("misclassification is the error of the best guess", "misclassification_rate", LABELS)
def best_guess(call: Probe, labels: Codes) -> None:
    call.expect(call(labels), min(sum(y != k for y in labels) for k in labels) / len(labels))


@law("squared error is the scatter between pairs", "squared_error", columns(NUMBER))
def scatter(call: Probe, targets: Numbers) -> None:
    call.expect(call(targets), pairwise_scatter(targets))


@law("adding 1e8 to the targets changes no squared error", "squared_error", columns(NUMBER))
def shifted_scatter(call: Probe, targets: Numbers) -> None:
    call.expect(call([y + 1e8 for y in targets]), pairwise_scatter(targets))


@law("absolute error is least at the median", "absolute_error", columns(NUMBER))
def distance(call: Probe, targets: Numbers) -> None:
    call.expect(call(targets), least_distance(targets))
