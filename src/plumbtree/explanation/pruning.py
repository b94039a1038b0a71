"""Why each branch near the top of a tree was pruned or kept."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import fsum

from plumbtree.engines.reference import rows_of
from plumbtree_accel.tree import Tree
from plumbtree_reference import pruning as reference
from plumbtree_reference import table
from plumbtree_reference.pessimistic import PRUNING_SLACK, estimated_errors, training_errors
from plumbtree_reference.tree import Node, impurity_decrease, leaves, walk

from .document import Block, Cell, Heading, Inline, Note, Paragraph, Table
from .notation import Math, number
from .replay import MOST_ROWS, Growing, cut_note, figure, require_same

MOST_VALIDATION_ROWS = 20_000


@dataclass(frozen=True)
class Stage:
    """One method of pruning, and the figures by which it judges a subtree."""

    title: str
    rule: Paragraph
    after: Tree
    header: list[Inline]
    figures: Callable[[Node], list[Cell]]


def pruning(growing: Growing, level: int) -> Iterator[Block]:
    """Each stage of pruning that the plan has, in order."""
    before = growing.unpruned
    for stage in _stages(growing):
        yield Heading(max(level - 1, 2) if level < 4 else level, stage.title)
        yield stage.rule
        rows = list(_verdicts(growing, before, stage))
        if rows and before.node_count != growing.unpruned.node_count:
            yield Paragraph("This is the tree by now. Node numbers in this section refer to it.")
            yield figure(growing.fit, before, growing.plan, growing.fit.max_depth)
        if rows:
            yield Table(["node", "test", *stage.header, ""], rows[: 2 * MOST_ROWS])
            yield from cut_note(2 * MOST_ROWS, len(rows), "subtrees")
        limit = growing.fit.max_depth
        if before.max_depth > limit and stage.after.max_depth >= limit:
            yield Note(f"Subtrees from depth {limit} on are left out. Raise max_depth to see more.")
        yield Paragraph(f"Leaves: {before.n_leaves:,} before, {stage.after.n_leaves:,} after.")
        before = stage.after


def _verdicts(growing: Growing, before: Tree, stage: Stage) -> Iterator[list[Cell]]:
    """A subtree that was cut is judged as it grew, and one that was kept as it was left."""
    nodes = growing.nodes_of(before)
    numbers = {node: number for number, node in enumerate(nodes)}
    stack = [(nodes[0], growing.nodes_of(stage.after)[0], 0)]
    while stack:
        old, new, depth = stack.pop()
        if old.split is None or depth >= growing.fit.max_depth:
            continue
        if new.split is None:
            judged, verdict = old, "pruned"
        elif repr(new.split) != repr(old.split):
            judged, verdict = new, "replaced by its largest branch"
        else:
            judged, verdict = new, "kept"
            pairs = zip(old.children[::-1], new.children[::-1], strict=True)
            stack.extend((*pair, depth + 1) for pair in pairs)
        name = growing.words.features[old.split.feature]
        yield [numbers[old], name, *stage.figures(judged), verdict]


def _stages(growing: Growing) -> Iterator[Stage]:
    rules, plan = growing.rules, growing.plan
    if (confidence := rules.confidence) is not None:

        def estimate(node: Node) -> float:
            return estimated_errors(node.weight, training_errors(node), confidence)

        yield Stage(
            "Pessimistic pruning",
            Paragraph(
                "A leaf with ",
                Math("e"),
                " errors in ",
                Math("N"),
                " cases is expected to make ",
                Math("N·U(e, N)"),
                f", an upper limit at confidence {confidence:g}. From the bottom up, it replaces "
                f"a subtree unless it is expected to make over {PRUNING_SLACK} more errors.",
                " A subtree's largest branch, given all its rows, may replace it in the same way."
                * rules.subtree_raising,
            ),
            growing.regrown,
            [Math("N"), Math("e"), "as a leaf", "as a subtree"],
            lambda n: [n.weight, training_errors(n), estimate(n), fsum(map(estimate, leaves(n)))],
        )
    if gamma := rules.penalty.gamma:
        rule = "From the bottom up, a last split is undone if it gains under "
        yield Stage(
            "Pruning by gamma",
            Paragraph(f"{rule}gamma={gamma:g}. One above a split that stays is kept."),
            growing.tree,
            ["gain"],
            lambda node: [impurity_decrease(node)],
        )
    if plan.ccp_alpha:
        total = float(growing.unpruned.weighted_n_node_samples[0])
        alpha = plan.ccp_alpha * total
        yield Stage(
            "Cost-complexity pruning",
            Paragraph(
                "A subtree stays only if what it saves for each added leaf, ",
                Math(r"g(t) = \frac{C(t) − C(T_t)}{|T_t| − 1}"),
                ", is over ",
                Math(f"α = {number(plan.ccp_alpha)}·{number(total)} = {number(alpha)}"),
                ": ccp_alpha times the weight of all rows.",
            ),
            growing.cost_pruned,
            [Math("C(t)"), Math("C(T_t)"), Math("|T_t|"), Math("g(t)")],
            lambda n: [n.cost, reference.tree_loss(n), len(leaves(n)), reference.link_strength(n)],
        )
    if plan.pruning:
        yield _on_validation(growing)


def _on_validation(growing: Growing) -> Stage:
    held, is_pre = growing.fit.held, growing.plan.pruning == "pre"
    title = f"{'Pre' if is_pre else 'Post'}-pruning on the validation set"
    rule = (
        "From the top down, a split stays only if it alone lowers the validation error."
        if is_pre
        else "From the bottom up, a leaf replaces a subtree if that lowers the validation error."
    )
    if held is None or held.n_rows > MOST_VALIDATION_ROWS:
        lack = f"The errors of over {MOST_VALIDATION_ROWS:,} rows are left out."
        lack = lack if held else "Pass X_val and y_val to see the errors."
        return Stage(title, Note(f"{rule} {lack}"), growing.tree, [], lambda node: [])
    error = reference.squared_miss if held.classes is None else reference.wrong_class
    before = growing.cost_pruned
    rows = table.Table(rows_of(held.X))
    sample = table.examples(rows, held.targets.tolist(), held.weights.tolist())
    when = growing.plan.pruning
    assert when
    again = growing.fit.engine.prune_on_validation(
        before, held.X, held.targets, held.weights, when=when, classes=held.classes is not None
    )
    require_same(growing.tree, again, "the pruned tree")
    arrivals: reference.Arrivals = {}
    for tree in before, growing.tree:
        arrivals |= reference.arrivals_at(growing.nodes_of(tree)[0], sample)
    arrivals = defaultdict(list, arrivals)

    def figures(node: Node) -> list[Cell]:
        below = [node] if is_pre else walk(node)
        split = fsum(reference.stranded(n, arrivals, error) for n in below)
        split += reference.error_of(node.children, arrivals, error) if is_pre else 0.0
        return [len(arrivals[node]), reference.error_of([node], arrivals, error), split]

    header: list[Inline] = ["validation rows", "error as a leaf", "error with the split"]
    return Stage(title, Paragraph(rule), growing.tree, header, figures)
