"""Converting a SuperDecisions model to a hierarchy if it is one, and otherwise to a network."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from ahpkit.errors import AhpError
from ahpkit.formatting import format_list
from ahpkit.io.models.sdmod import SdmodComparison, SdmodModel, SdmodRatings, parse_sdmod
from ahpkit.io.models.sdmod_formula import recognize_formula
from ahpkit.io.models.study_builder import JudgmentRecord, ModelFile, build_study
from ahpkit.matrix.priorities import priorities
from ahpkit.messages import Message, Option
from ahpkit.study.alignment import DEFAULT_RESPONDENT_ID
from ahpkit.study.model import ComparisonSpec, Model, Rating
from ahpkit.study.study import Source, Study
from ahpkit.study.subnetworks import (
    NestedModel,
    OwnerPath,
    attach_subnetworks,
    find_negative_merits,
    list_nodes,
    qualify_spec,
)

_ALTERNATIVES_KEYWORD = "alternative"


def read_superdecisions(file: ModelFile) -> Study:
    stored, importer = parse_sdmod(file.text), _Importer()
    model = importer.import_model(stored, (), Path(file.name).stem)
    kind = "network" if model.is_network else "hierarchy"
    layout = f"{kind} with ratings" if stored.ratings else kind
    layout = "model with subnetworks" if isinstance(model, NestedModel) else layout
    source = Source(f"a SuperDecisions {layout}", notes=tuple(importer.notes))
    return build_study(model, importer.judgments, source)


class _Importer:
    """Converts networks to models, and collects their `judgments` and `notes`."""

    def __init__(self) -> None:
        self.judgments: dict[str, list[JudgmentRecord]] = {}
        self.notes: list[Message] = []

    def import_model(self, stored: SdmodModel, path: OwnerPath, goal: str) -> Model:
        owners = [
            owner for owner, model in stored.subnetworks.items() if model.network and model.network.clusters
        ]
        if empty := [owner for owner in stored.subnetworks if owner not in owners]:
            note = t"Skipped the empty subnetwork of {format_list(empty, quote=True)}."
            self.notes.append(Message("subnetwork_empty", note))
        if not owners:
            return self._import_network(stored, path, goal)
        control = self._import_control(stored, path, goal, owners)
        candidates = control.alternatives or list_nodes(control)
        if unweighted := [owner for owner in owners if owner not in candidates]:
            names = format_list(unweighted, quote=True)
            raise AhpError(
                f"nothing gives a weight to the subnetwork of {names}. Link or rate it, or remove it."
            )
        subnetworks = {}
        for owner in owners:
            try:
                # The goal must not be a node's name, or priority would start from that node.
                subgoal = f"{owner} (subnetwork)"
                subnetworks[owner] = self.import_model(stored.subnetworks[owner], (*path, owner), subgoal)
            except AhpError as error:
                raise AhpError(t"subnetwork {owner!r}: {error.message}") from None
        formula = recognize_formula(stored.formula, owners)
        if formula and not formula.negative_merits:
            return attach_subnetworks(control, subnetworks, negative_merits=())
        if stored.formula and (path or not (formula or find_negative_merits(owners))):
            raise AhpError(
                "the formula that combines the subnetworks is not one that ahpkit can read. In SuperDecisions, "
                "select the additive (negative) or the multiplicative formula, for the top network only."
            )
        if formula:
            return attach_subnetworks(
                control, subnetworks, bocr=formula.name, negative_merits=formula.negative_merits
            )
        if stored.formula:
            note = (
                t"The formula saved in the file is not one that ahpkit can read, and was not used. "
                t"{Option('bocr')} selects one; the default is additive."
            )
            self.notes.append(Message("formula_unrecognized", note))
        return attach_subnetworks(control, subnetworks, negative_merits=() if path else None)

    def _import_control(self, stored: SdmodModel, path: OwnerPath, goal: str, owners: list[str]) -> Model:
        """Return the model that weights `owners`: by their ratings, by their links, or equally."""
        comparisons = stored.network.node_comparisons.values() if stored.network else ()
        is_linked = any(item in owners for blocks in comparisons for block in blocks for item in block.items)
        if stored.ratings and set(stored.ratings.alternatives) != set(owners):
            raise AhpError("beside subnetworks, the rows of the ratings must be the nodes that own them.")
        if is_linked and ("NormalNet" in stored.formula or not stored.ratings):
            stored = replace(stored, ratings=None)
        elif not stored.ratings:
            note = (
                t"{format_list(owners, quote=True)} were neither compared nor rated, so they count equally."
            )
            self.notes.append(Message("equal_merit_weights_assumed", note))
            return Model.hierarchy(goal, owners, weights={goal: [1] * len(owners)})
        return self._import_network(stored, path, goal, is_control=True)

    def _import_network(
        self, stored: SdmodModel, path: OwnerPath, goal: str, *, is_control: bool = False
    ) -> Model:
        assert stored.network is not None
        stored_clusters, cluster_comparisons, node_comparisons = stored.network
        clusters = {name: nodes for name, nodes in stored_clusters.items() if nodes}
        links = {
            node: [item for items, _ in blocks for item in items] for node, blocks in node_comparisons.items()
        }
        network = Model.network(goal, clusters, links, () if is_control else find_alternatives(clusters))
        model = _convert_to_hierarchy(network) or _select_limit(network)
        hierarchy_comparisons = {node: comparisons[0] for node, comparisons in node_comparisons.items()}
        if ratings := stored.ratings:
            model = _add_ratings(model, ratings)
            hierarchy_comparisons |= {
                model.ratings[leaf].scale: scale for leaf, scale in ratings.scales.items()
            }
        fixed_weights = {}
        for spec in model.comparisons:
            if spec.kind == "clusters":
                pairs = cluster_comparisons.get(spec.parent, SdmodComparison([], [])).pairs
            elif spec.kind == "nodes":
                pairs = next(
                    pairs for items, pairs in node_comparisons[spec.parent] if spec.items[0] in items
                )
            else:
                pairs = hierarchy_comparisons[spec.name].pairs
            compared_items, qualified = (
                {item for pair in pairs for item in pair[:2]},
                qualify_spec(path, model, spec),
            )
            if compared_items != set(spec.items) and (compared_items or spec.kind == "clusters"):
                fixed_weights[spec.name] = _compute_fixed_weights(pairs, qualified, self.notes)
            else:
                self.judgments[qualified.name] = [
                    JudgmentRecord(DEFAULT_RESPONDENT_ID, *pair) for pair in pairs
                ]
        return replace(model, weights=fixed_weights) if fixed_weights else model


def _select_limit(network: Model) -> Model:
    """Select SuperDecisions' limit if a link ends in a sink. Without one, the two limits are equal."""
    has_sink = any(node not in network.children for targets in network.children.values() for node in targets)
    return replace(network, limit="superdecisions") if has_sink else network


def find_alternatives(clusters: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """Return the nodes that SuperDecisions ranks: those of the cluster with "alternative" in its name."""
    matches = [name for name, nodes in clusters.items() if _ALTERNATIVES_KEYWORD in name.casefold() and nodes]
    exact = [name for name in matches if name.casefold().strip("0123456789. _s") == _ALTERNATIVES_KEYWORD]
    matches = exact or matches
    if len(matches) > 1:
        raise AhpError(
            f"Both {matches[0]!r} and {matches[1]!r} could hold the alternatives. Rename one of them."
        )
    return tuple(clusters[matches[0]]) if matches else ()


def _convert_to_hierarchy(network: Model) -> Model | None:
    """Return None unless `network` has one goal and no cycle, and each leaf criterion links to all alternatives."""
    links, alternatives = network.children, set(network.alternatives)
    all_targets = {node for targets in links.values() for node in targets}
    goals = [node for node in links if node not in all_targets]
    leaves = {node for node, targets in links.items() if alternatives.intersection(targets)}
    if len(goals) != 1 or any(spec.kind == "clusters" for spec in network.comparison_specs):
        return None
    sinks = all_targets - set(links)
    if alternatives and (sinks != alternatives or any(set(links[node]) != alternatives for node in leaves)):
        return None
    try:
        TopologicalSorter(links).prepare()
    except CycleError:
        return None
    return Model(goals[0], {node: links[node] for node in links if node not in leaves}, network.alternatives)


def _add_ratings(model: Model, ratings: SdmodRatings) -> Model:
    if model.is_network or model.alternatives:
        raise AhpError("ratings are imported only under a hierarchy that has no cluster of alternatives.")
    if mismatches := sorted(set(model.leaves).symmetric_difference(ratings.scales)):
        names = format_list(mismatches, quote=True)
        raise AhpError(f"the ratings must cover exactly the leaf criteria, but differ in {names}.")
    return replace(
        model,
        alternatives=tuple(ratings.alternatives),
        scales={f"{leaf} scale": tuple(scale.items) for leaf, scale in ratings.scales.items()},
        ratings={leaf: Rating(f"{leaf} scale", levels) for leaf, levels in ratings.levels.items()},
    )


def _compute_fixed_weights(
    pairs: list[tuple[str, str, float]], spec: ComparisonSpec, notes: list[Message]
) -> dict[str, float]:
    """Return the weights of `spec.items` from `pairs` that compare other items, and append to `notes`."""
    if not pairs:
        note = t"The clusters were not compared for {spec.parent!r}, so they count equally, as in SuperDecisions."
        notes.append(Message("equal_cluster_weights_assumed", note))
        return dict.fromkeys(spec.items, 1.0)
    try:
        result = priorities({(a, b): ratio for a, b, ratio in pairs})
    except AhpError as error:
        raise AhpError(t"comparison {spec.name!r}: {error.message}") from None
    weights = dict(zip(result.items, result.weights.tolist(), strict=True))
    if uncompared := [item for item in spec.items if item not in weights]:
        note = (
            t"Given the weight 0 in {spec.name!r}, because never compared: {format_list(uncompared, quote=True)}. "
            t"The other items' eigenvector weights (CR {result.cr:.3f}) were imported as fixed weights."
        )
        notes.append(Message("item_uncompared", note))
    if not weights.keys() <= set(spec.items):
        note = t"The clusters compared for {spec.parent!r} include unlinked ones, so only their weights were kept."
        notes.append(Message("cluster_unlinked", note))
    total = sum(weights.get(item, 0) for item in spec.items) or 1
    return {item: weights.get(item, 0) / total for item in spec.items}
