"""Each criterion's formulas, and the same with a node's numbers put in."""

from math import sqrt

from plumbtree_reference.newton import soft_threshold
from plumbtree_reference.rules import Rules
from plumbtree_reference.tree import Node

from .document import Block, Cell, Inline, Paragraph, formula
from .notation import Math, added, denoised, exact, factor, number, over, result
from .survey import Offer

IMPURITIES = {
    "gini": ("Gini", "1 − Σ_k p_k^2"),
    "entropy": ("Ent", "−Σ_k p_k log_2 p_k"),
    "misclassification": ("Err", "1 − max_k p_k"),
}
COSTS = {
    "squared_error": ("squared error", "mean", "Σ_i w_i (y_i − c)^2"),
    "absolute_error": ("absolute error", "median", "Σ_i w_i |y_i − c|"),
    "poisson": ("Poisson deviance", "mean", r"Σ_i w_i (y_i ln \frac{y_i}{c} − y_i + c)"),
}


def by_ratio(rules: Rules) -> bool:
    """Whether the gain ratio decides."""
    return rules.algorithm.startswith("c45")


def method(rules: Rules) -> list[Block]:
    """How a split is chosen."""
    if rules.criterion == "newton":
        return _second_order(rules)
    if rules.criterion in COSTS:
        name, centre, cost = COSTS[rules.criterion]
        return [
            Paragraph(
                f"A node answers with the {centre} ",
                Math("c"),
                f" of its targets, and its cost is their {name}. The split that saves most wins.",
            ),
            formula(f"C(D) = {cost},  Gain = C(D) − C(D_L) − C(D_R)"),
        ]
    symbol, definition = IMPURITIES[rules.criterion]
    blocks: list[Block] = [
        Paragraph(
            "Class ",
            Math("k"),
            " has the share ",
            Math("p_k"),
            " of a node's rows ",
            Math("D"),
            ", and a split parts them into branches ",
            Math("D_v"),
            f". The highest gain{' ratio' * by_ratio(rules)} wins.",
        ),
        formula(f"{symbol}(D) = {definition}"),
        formula(rf"Gain = {symbol}(D) − Σ_v \frac{{|D_v|}}{{|D|}} {symbol}(D_v)"),
    ]
    if by_ratio(rules):
        share = r"\frac{|D_v|}{|D|}"
        blocks.append(formula(rf"IV = −Σ_v {share} log_2 {share},  Ratio = \frac{{Gain}}{{IV}}"))
    if rules.algorithm == "c45":
        rule = "Only tests of at least the mean gain compete. A test on a number is first charged "
        blocks.append(Paragraph(rule, Math("log_2(cuts)/|D|"), " for its choice of threshold."))
    return blocks


def _second_order(rules: Rules) -> list[Block]:
    penalty = rules.penalty
    words: list[Inline] = [Math("G"), " and ", Math("H"), " add up the first and second "]
    words += ["derivatives of the loss in a node, and ", Math(f"λ = {number(penalty.reg_lambda)}")]
    if penalty.reg_alpha:
        words += [
            ". Each ",
            Math("G"),
            " first moves ",
            Math(number(penalty.reg_alpha)),
            " toward 0",
        ]
    if penalty.category_smoothing:
        words += [". A split on a category adds ", Math(number(penalty.category_smoothing))]
        words += [" to its children's ", Math("λ")]
    if penalty.category_penalty and rules.categorical_split == "subset":
        words += [f". A subset of levels is charged {penalty.category_penalty:g} times the gain "]
        words += ["that noise alone would bring"]
    gain = r"\frac{G_L^2}{H_L + λ} + \frac{G_R^2}{H_R + λ} − \frac{G^2}{H + λ}"
    return [Paragraph(*words, "."), formula(f"Gain = {gain}")]


def impurity_worked(rules: Rules, node: Node) -> list[Block]:
    """A node's impurity or cost, from its rows."""
    if rules.criterion == "newton":
        return []
    if rules.criterion in COSTS:
        return [formula(f"c = {number(node.value[0])},  C(D) = {number(node.cost)}")]
    shares = [over(p * node.weight, node.weight) for p in node.value if p > 0]
    worked = {
        "gini": "1 − " + added([f"{{({p})}}^2" for p in shares]).replace(" + ", " − "),
        "entropy": "−" + added([f"{p} log_2 {p}" for p in shares]).replace(" + ", " − "),
        "misclassification": f"1 − {over(max(node.value) * node.weight, node.weight)}",
    }[rules.criterion]
    return [formula(f"{IMPURITIES[rules.criterion][0]}(D) = {worked} = {result(node.impurity)}")]


def header(rules: Rules) -> list[Inline]:
    """The names of what `worked` gives."""
    if rules.criterion == "newton":
        return ["children's scores less the node's", "gain"]
    if rules.criterion in COSTS:
        return ["answers", "cost after", "gain"]
    after = f"{'error' if rules.criterion[0] == 'm' else rules.criterion} after"
    return ["branches", after.replace("gini", "Gini"), "gain", *["IV", "ratio"] * by_ratio(rules)]


def score(rules: Rules, offer: Offer, weight: float) -> float:
    """What an offer competes by, at a node of this weight."""
    if rules.criterion not in IMPURITIES:
        return offer.gain
    return offer.gain / weight / (offer.intrinsic_value if by_ratio(rules) else 1.0)


def worked(rules: Rules, offer: Offer, weight: float) -> list[Cell]:
    """An offer's figures, at a node of this weight."""
    whole, parts = offer.whole, offer.parts
    gain = denoised(offer.gain, whole.cost)
    if rules.criterion == "newton":
        penalty = rules.penalty
        ridge = penalty.reg_lambda + penalty.category_smoothing * bool(offer.split.levels)
        gradients = [denoised(g, max(map(abs, offer.gradients))) for g in offer.gradients]
        own, left, right = (
            rf"\frac{{{shrunk(g, rules)}^2}}{{{number(node.weight)} + {number(extra)}}}"
            for g, node, extra in zip(
                gradients, [whole, *parts], [penalty.reg_lambda, ridge, ridge], strict=True
            )
        )
        charge = denoised(offer.charge, offer.gain)
        return [Math(f"{left} + {right} − {own}" + f" − {number(charge)}" * (charge > 0)), gain]
    after = sum(part.cost for part in parts)
    if rules.criterion in COSTS:
        spread = sqrt(whole.impurity) if rules.criterion == "squared_error" else 0.0
        answers = Math(", ".join(number(denoised(part.value[0], spread)) for part in parts))
        return [answers, Math(f"{added([number(p.cost) for p in parts])} = {number(after)}"), gain]
    terms = [f"{over(part.weight, whole.weight)}·{exact(part.impurity)}" for part in parts]
    cells: list[Cell] = [
        _counts(parts),
        Math(f"{added(terms, 4)} = {result(after / whole.weight)}"),
        gain / weight,
    ]
    ratio = score(rules, offer, weight) if gain else 0.0
    return [*cells, offer.intrinsic_value, ratio] if by_ratio(rules) else cells


def adjusted(rules: Rules, offer: Offer, weight: float) -> Math | None:
    """A gain that is scaled down for gaps, or charged for its threshold or its subset."""
    whole = offer.whole
    has_gaps = rules.algorithm != "cart" and denoised(weight - whole.weight, weight) > 0
    if rules.criterion == "newton" or not (has_gaps or denoised(offer.charge, whole.cost)):
        return None
    after = sum(part.cost for part in offer.parts)
    if rules.criterion in COSTS:
        terms = " − ".join(map(number, [whole.cost, after, offer.charge]))
        return Math(f"{terms} = {number(denoised(offer.gain, whole.cost))}")
    after /= whole.weight
    fall = f"{number(whole.impurity)} − {number(after)}"
    fall = f"{over(whole.weight, weight)}·({fall})" if has_gaps else fall
    charge = f" − {number(offer.charge / weight)}" if offer.charge else ""
    return Math(f"{fall}{charge} = {number(denoised(offer.gain, whole.cost) / weight)}")


def shrunk(gradient: float, rules: Rules) -> str:
    """G, as the L1 penalty leaves it."""
    return factor(soft_threshold(gradient, rules.penalty.reg_alpha))


def _counts(parts: list[Node]) -> str:
    """Each branch's weight of each class; with many classes or branches, less."""
    if len(parts) > 5:
        return f"{len(parts):,} branches"
    shares = [part.value if len(part.value) <= 4 else (1.0,) for part in parts]
    return ", ".join(
        ":".join(Math(number(p * part.weight)).text for p in own)
        for part, own in zip(parts, shares, strict=True)
    )
