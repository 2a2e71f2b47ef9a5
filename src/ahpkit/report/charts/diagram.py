"""The diagram of a hierarchy, from the goal on the left to the alternatives on the right."""

from ahpkit.formatting import format_list, format_percent
from ahpkit.report.charts.axis import ValueScale
from ahpkit.report.charts.spec import TreeChart, TreeNode
lazy from ahpkit.analysis.decision import Decision

_MAX_DEPTH, _MAX_LEAVES, _MAX_ALTERNATIVES = 4, 40, 10


def find_diagram_depth(decision: Decision) -> int:
    """Return the number of levels of criteria that fit in a diagram; 0 if there is no diagram."""
    if decision.model.is_network or len(decision.criteria) < 2:
        return 0
    depths = decision.depths
    for max_depth in range(min(max(depths), _MAX_DEPTH), 0, -1):
        leaf_count = sum(
            depth == max_depth or next_depth <= depth < max_depth
            for depth, next_depth in zip(depths, [*depths[1:], 0], strict=True)
        )
        if leaf_count <= _MAX_LEAVES:
            return max_depth
    return 0


def build_diagram_chart(decision: Decision) -> TreeChart:
    """Build a tree of the criteria with their local and global weights, and the alternatives' scores."""
    max_depth, root = find_diagram_depth(decision), TreeNode(decision.goal, "", [])
    path = [root]
    rows = decision.criteria, decision.depths, decision.local_weights, decision.global_weights
    for name, depth, local_weight, global_weight in zip(*rows, strict=True):
        if depth <= max_depth:
            value = format_percent(local_weight) + (
                f" ({format_percent(global_weight)})" if depth > 1 else ""
            )
            path[depth:] = [TreeNode(name, value, [])]
            path[depth - 1].children.append(path[depth])
    scale = ValueScale(decision.scoring_method.scores_are_shares)
    alternatives = [
        TreeNode(decision.alternatives[index], scale.format_value(decision.scores[index]), [])
        for index in decision.ranking[:_MAX_ALTERNATIVES]
    ]
    notes = [
        "Criteria show their local weight"
        + (", with the global weight in brackets." if max_depth > 1 else ".")
    ]
    if max_depth < max(decision.depths):
        notes.append("Lower levels are omitted.")
    if len(alternatives) < len(decision.alternatives):
        notes.append(
            f"The leading {len(alternatives)} of {len(decision.alternatives):,} alternatives show their score."
        )
    elif alternatives:
        notes.append("Alternatives show their score.")
    main_criteria = format_list([f"{node.label} {node.value}" for node in root.children], 8)
    return TreeChart(
        title="The hierarchy",
        alt_text=f"Tree diagram. {decision.goal} divides into {main_criteria}.",
        note=" ".join(notes),
        root=root,
        alternatives=alternatives,
    )
