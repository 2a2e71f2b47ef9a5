"""A decision model: the structure of a hierarchy or network, with its fixed weights and data."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ahpkit._typing import Floats
from ahpkit.frozen import Frozen
from ahpkit.matrix.validation import MatrixLike
from ahpkit.study import alternative_data
from ahpkit.study import model_validation as validation
from ahpkit.study.exclusions import Exclusion, find_exclusions
from ahpkit.study.from_matrices import build_study_from_matrices
from ahpkit.study.layers import Layer, validate_exclusion_files, validate_layers
from ahpkit.study.names import NameIndex
from ahpkit.study.outline import parse_outline
from ahpkit.study.study import InputFile, Study

# Fixed weights named after a node, with this suffix, divide that node's priority between clusters.
SPLIT_SUFFIX = " / split"
_MAX_DISPLAYED_ALTERNATIVES = 10


@dataclass(frozen=True)
class Measure:
    """Measured values, by alternative or in their order, and their value function. None or NaN is a blank.

    Attributes
    ----------
    normalization : "ratio" takes the values or, where less is better, their reciprocals; "min-max" maps the
        worst value to 0 and the best to 1
    curve : the points {measurement: value from 0 to 1} of a piecewise linear value function, in place of
        `better` and `normalization`
    is_percentage : whether reports show the values, which are fractions, as percentages
    cell_addresses : by alternative, the table cells that an error message may have to name
    """

    values: Any
    better: Literal["more", "less"] = "more"
    normalization: Literal["ratio", "min-max"] = "ratio"
    curve: Mapping[float, float] | None = None
    is_percentage: bool = field(default=False, compare=False)
    cell_addresses: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class Constraint:
    """A requirement that an alternative must meet to be scored: `equals`, or `min` and `max` (inclusive).

    Attributes
    ----------
    values : by alternative or in their order; None for those of the criterion with the constraint's name
    equals : the accepted value, or a list of them
    is_percentage : whether reports show the values and limits, which are fractions, as percentages
    """

    values: Any = None
    equals: Any = None
    min: float | None = None
    max: float | None = None
    is_percentage: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Rating:
    """Each alternative's level on a rating scale, by alternative or in their order."""

    scale: str
    values: Any


class ComparisonSpec(NamedTuple):
    """A set of items that needs local weights.

    Attributes
    ----------
    name : the name of the comparison, or of the fixed weights, that supplies them
    kind : what the items are; "nodes", "clusters" and "split" occur in networks
    parent : the criterion, scale, node or cluster with respect to which they are compared
    """

    name: str
    items: tuple[str, ...]
    kind: Literal["criteria", "alternatives", "levels", "classes", "nodes", "clusters", "split"]
    parent: str


@dataclass(frozen=True, repr=False)
class Model(Frozen):
    """A hierarchy or a network, without its judgments. Build one with `hierarchy`, `network` or `from_outline`.

    Attributes
    ----------
    children : each parent's criteria. A name under two parents is one criterion. In a network, the nodes
        that are compared for each node.
    alternatives : compared under every leaf criterion; in a network, the nodes to rank
    weights : fixed local weights by item, under the name of the comparison that they replace
    measures, ratings : data by leaf criterion, one value for each alternative
    scales : each rating scale's levels
    clusters : each cluster's nodes; empty for a hierarchy
    constraints : requirements by name; an alternative that fails one is not scored
    blanks : for a blank measure or rating, "exclude" leaves the alternative out, and "worst" substitutes the
        criterion's worst value; with None, a blank is an error
    classes : a leaf criterion's own classes, in order, such as Low, Medium and High. They are compared under
        the criterion's name, and are neither subcriteria nor alternatives.
    limit : "superdecisions" selects that program's limit for a network, in which a sink retains no priority
    layers : the raster of each leaf criterion, for an overlay
    exclude : GeoTIFF files whose non-zero cells an overlay excludes
    directory : the one that holds those files; by default the working directory
    input_files : the files of the study that the model was read with; no writer overwrites them

    Examples
    --------
    >>> model = Model.hierarchy("Laptop", {"Cost": [], "Quality": ["Screen", "Battery"]}, ["Aero", "Brick"])
    >>> [spec.name for spec in model.comparisons]
    ['Laptop', 'Quality', 'Cost', 'Screen', 'Battery']
    """

    goal: str
    children: Mapping[str, tuple[str, ...]]
    alternatives: tuple[str, ...] = ()
    weights: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    measures: Mapping[str, Measure] = field(default_factory=dict)
    scales: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    ratings: Mapping[str, Rating] = field(default_factory=dict)
    clusters: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    description: str = ""
    constraints: Mapping[str, Constraint] = field(default_factory=dict, kw_only=True)
    blanks: Literal["exclude", "worst"] | None = field(default=None, kw_only=True)
    classes: Mapping[str, tuple[str, ...]] = field(default_factory=dict, kw_only=True)
    limit: Literal["superdecisions"] | None = field(default=None, kw_only=True)
    layers: Mapping[str, Layer] = field(default_factory=dict, kw_only=True)
    exclude: tuple[str, ...] = field(default=(), kw_only=True)
    directory: Path | None = field(default=None, compare=False, kw_only=True)
    input_files: tuple[InputFile, ...] = field(default=(), compare=False, kw_only=True)

    def __post_init__(self) -> None:
        # The order matters: each validator reads the fields that were set before it.
        set_field = partial(object.__setattr__, self)
        set_field("goal", validation.validate_names([self.goal], "goal")[0])
        set_field("clusters", validation.validate_clusters(self.clusters))
        set_field("children", validation.validate_children(self))
        set_field("alternatives", validation.validate_alternatives(self))
        set_field("ratings", validation.resolve_leaf_keys(self, "ratings", self.ratings, Rating))
        set_field("scales", validation.validate_scales(self))
        measures = validation.resolve_leaf_keys(self, "measures", self.measures, Measure)
        alternative_data.validate_blank_rule(self.blanks)
        set_field("measures", alternative_data.validate_measures(self, measures))
        set_field("ratings", alternative_data.validate_ratings(self))
        set_field("constraints", alternative_data.validate_constraints(self, Constraint))
        set_field("classes", validation.validate_classes(self))
        set_field("exclude", validate_exclusion_files(self.exclude))
        set_field("layers", validate_layers(self))
        if self.limit not in ((None, "superdecisions") if self.is_network else (None,)):
            raise validation.ModelError(
                "Only a network has a limit, and its value is 'superdecisions'.", "limit"
            )
        _ = self.exclusions  # Finding them validates the blanks.
        set_field("weights", validation.validate_weights(self))
        super().__post_init__()

    def with_input_files(self, files: tuple[InputFile, ...]) -> Model:
        """Return the model with `files` as its `input_files`, without validating it again."""
        if files == self.input_files:
            return self
        model = copy(self)
        object.__setattr__(model, "input_files", files)
        return model

    @classmethod
    def hierarchy(
        cls, goal: str, criteria: validation.NestedCriteria, alternatives: Sequence[str] = (), **fields: Any
    ) -> Model:
        """Build a hierarchy from nested criteria. `fields` takes the other attributes, such as weights.

        >>> price = Measure({"Aero": 1200, "Brick": 800}, better="less")
        >>> model = Model.hierarchy("Laptop", ["Price", "Looks"], ["Aero", "Brick"], measures={"Price": price})
        >>> [spec.name for spec in model.comparisons]
        ['Laptop', 'Looks']
        """
        children = validation.flatten_criteria(str(goal), criteria)
        return cls(goal, children, validation.validate_names(alternatives, "alternatives"), **fields)

    @classmethod
    def from_outline(cls, text: str, alternatives: Sequence[str] = (), *, goal: str | None = None) -> Model:
        """Build a hierarchy from one name on each line, indented under its parent.

        Without `goal`, a single unindented name is the goal; several are the criteria of "Goal".

        >>> Model.from_outline("Cost\\nQuality\\n  Screen\\n  Battery", goal="Laptop").leaves
        ('Cost', 'Screen', 'Battery')
        """
        return cls.hierarchy(*parse_outline(text, goal), alternatives)

    @classmethod
    def network(
        cls,
        goal: str,
        clusters: Mapping[str, Sequence[str]],
        links: Mapping[str, Sequence[str]],
        alternatives: str | Sequence[str] = (),
        **fields: Any,
    ) -> Model:
        """Build a network. `fields` takes weights.

        Parameters
        ----------
        goal : if it has links and is in no cluster, it gets its own cluster
        links : for each node, the nodes that are compared for it. On either side, a cluster's name expands
            to all its nodes, but never links a node to itself.
        alternatives : the cluster, or the nodes, to rank

        Examples
        --------
        >>> clusters = {"Criteria": ["Cost", "Speed"], "Routes": ["Bus", "Train"]}
        >>> model = Model.network("Commute", clusters, {"Criteria": ["Routes"], "Routes": ["Criteria"]}, "Routes")
        >>> [spec.name for spec in model.comparisons]
        ['Cost', 'Speed', 'Bus', 'Train']
        """
        members = validation.add_goal_cluster(validation.validate_clusters(clusters), str(goal), links)
        children, alternative_nodes = validation.expand_clusters(members, links, alternatives)
        return cls(goal, children, alternative_nodes, clusters=members, **fields)

    def study(
        self,
        judgments: Mapping[str, MatrixLike] | None = None,
        *,
        respondents: Sequence[str] | None = None,
        respondent_weights: Sequence[float] | Floats | None = None,
    ) -> Study:
        """Return the Study of this model with these judgments, ready for `ahpkit.analyze`.

        Parameters
        ----------
        judgments : by comparison name, anything that `priorities` takes. Unlabelled arrays are in the
            model's item order, and a stack has one matrix for each respondent. They may be unfinished, for
            `select_next_pairs`.
        respondents, respondent_weights : the IDs and the weights, in the order of the stacks

        Examples
        --------
        >>> Model.hierarchy("Trip", ["Cost", "Time"]).study({"Trip": {("Cost", "Time"): 3}})
        Study: respondents 1, judgments 1
          Trip: Cost, Time
        """
        judgments = {} if judgments is None else judgments
        return build_study_from_matrices(self, judgments, respondents, respondent_weights)

    @property
    def is_network(self) -> bool:
        """Whether this is a network of clusters, solved through its supermatrix."""
        return bool(self.clusters)

    @cached_property
    def rows(self) -> tuple[tuple[str, str, int], ...]:
        """The hierarchy's (criterion, parent, depth from 1) in outline order. Empty for a network."""
        return () if self.is_network else validation.traverse_hierarchy(self.goal, self.children)

    @cached_property
    def leaves(self) -> tuple[str, ...]:
        """The hierarchy's criteria without subcriteria; the goal itself if it has no criteria."""
        if self.is_network:
            return ()
        names = [name for name, _, _ in self.rows] or [self.goal]
        return tuple(dict.fromkeys(name for name in names if name not in self.children))

    @cached_property
    def exclusions(self) -> tuple[Exclusion, ...]:
        """Each failed constraint, and each blank value that leaves an alternative out."""
        return find_exclusions(self)

    @cached_property
    def cluster_by_node(self) -> Mapping[str, str]:
        """Each node's cluster, in the order of the supermatrix."""
        return {node: cluster for cluster, nodes in self.clusters.items() for node in nodes}

    @cached_property
    def comparison_specs(self) -> tuple[ComparisonSpec, ...]:
        """Every set of items that needs local weights, including those with fixed weights or one item."""
        return tuple(self._generate_network_specs() if self.is_network else self._generate_hierarchy_specs())

    @cached_property
    def comparisons(self) -> tuple[ComparisonSpec, ...]:
        """The comparisons that need judgments, each with its `name` and `items`."""
        specs = self.comparison_specs
        return tuple(spec for spec in specs if len(spec.items) > 1 and spec.name not in self.weights)

    def _generate_hierarchy_specs(self) -> Iterator[ComparisonSpec]:
        for parent, items in self.children.items():
            yield ComparisonSpec(parent, items, "criteria", parent)
        for leaf in self.leaves:
            if self.alternatives and leaf not in self.measures and leaf not in self.ratings:
                yield ComparisonSpec(leaf, self.alternatives, "alternatives", leaf)
        for leaf, classes in self.classes.items():
            yield ComparisonSpec(leaf, classes, "classes", leaf)
        for scale, levels in self.scales.items():
            yield ComparisonSpec(scale, levels, "levels", scale)

    def _generate_network_specs(self) -> Iterator[ComparisonSpec]:
        node_specs, clusters_to_compare = [], set()
        target_clusters: dict[str, set[str]] = {cluster: set() for cluster in self.clusters}
        fixed_names = NameIndex(map(str, self.weights))
        for node, targets in self.children.items():
            targets_by_cluster: dict[str, list[str]] = {}
            for target in targets:
                targets_by_cluster.setdefault(self.cluster_by_node[target], []).append(target)
            has_several_clusters = len(targets_by_cluster) > 1
            for cluster, items in targets_by_cluster.items():
                name = f"{node} / {cluster}" if has_several_clusters else node
                node_specs.append(ComparisonSpec(name, tuple(items), "nodes", node))
            target_clusters[self.cluster_by_node[node]].update(targets_by_cluster)
            if has_several_clusters and fixed_names.find(name := node + SPLIT_SUFFIX):
                node_specs.append(ComparisonSpec(name, tuple(targets_by_cluster), "split", node))
            elif has_several_clusters:
                clusters_to_compare.add(self.cluster_by_node[node])
        # Cluster weights matter only where a node divides its priority between clusters.
        for source, reached in target_clusters.items():
            if source in clusters_to_compare:
                clusters = tuple(cluster for cluster in self.clusters if cluster in reached)
                yield ComparisonSpec(f"{source} / clusters", clusters, "clusters", source)
        yield from node_specs

    def __repr__(self) -> str:
        lines = [f"Model: {self.goal}"]
        lines += [f"  {cluster}: {', '.join(nodes)}" for cluster, nodes in self.clusters.items()]
        lines += ["  " * depth + name for name, _, depth in self.rows]
        if self.alternatives:
            displayed = ", ".join(self.alternatives[:_MAX_DISPLAYED_ALTERNATIVES])
            omitted_count = len(self.alternatives) - _MAX_DISPLAYED_ALTERNATIVES
            suffix = f" and {omitted_count:,} more" if omitted_count > 0 else ""
            lines.append(f"Alternatives: {displayed}{suffix}")
        return "\n".join(lines)
