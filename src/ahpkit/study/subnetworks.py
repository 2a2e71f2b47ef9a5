"""A model whose nodes own subnetworks, as in an analysis of benefits, opportunities, costs and risks (BOCR)."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

from ahpkit.errors import require_type
from ahpkit.formatting import format_list
from ahpkit.frozen import Frozen
from ahpkit.study.model import ComparisonSpec, Model
from ahpkit.study.model_validation import ModelError, resolve_name, validate_names
from ahpkit.study.names import NameIndex, normalize_name_set

type BocrFormulaName = Literal["additive", "multiplicative", "probabilistic"]
# The nodes that own each enclosing subnetwork, outermost first.
type OwnerPath = tuple[str, ...]

PATH_SEPARATOR = " > "
_MAX_SUBNETWORKS = 500
_POSITIVE_KEYWORDS, _NEGATIVE_KEYWORDS = ("benefi", "opportunit"), ("cost", "risk")
# With one of these, as in "Cost savings" or "Risk reduction", a high priority may be good.
_INVERTING_WORD = re.compile(r"\b(?:saving|reduc|mitigat|avoid|effective|efficien|low)", re.IGNORECASE)


@dataclass(frozen=True, repr=False, kw_only=True)
class NestedModel(Model):
    """A model with subnetworks. Build one with `attach_subnetworks`.

    `children` is the hierarchy of the nodes that own a subnetwork. `weights` and `comparison_specs` cover all
    subnetworks, under names such as "Costs > Economic > Labour".

    Attributes
    ----------
    control : the model that weights the keys of `subnetworks`
    bocr : the default formula; None unless there are `negative_merits`
    negative_merits : the keys of `subnetworks` under which a high priority is bad
    """

    control: Model
    subnetworks: Mapping[str, Model]
    bocr: BocrFormulaName | None
    negative_merits: tuple[str, ...]

    def __post_init__(self) -> None:
        Frozen.__post_init__(self)  # `attach_subnetworks` has validated the fields.

    @cached_property
    def parts(self) -> Mapping[OwnerPath, Model]:
        """Every control model and decision subnetwork, in outline order."""
        return _list_parts(self.control, self.subnetworks)

    @cached_property
    def node_names(self) -> Mapping[OwnerPath, str]:
        """The name in `children` of each key of `parts`."""
        return _name_nodes(self.goal, self.parts)

    @cached_property
    def negative_comparisons(self) -> frozenset[str]:
        """The names of the comparisons under costs and risks, in which the worse alternative is rated higher."""
        parts = (
            (path, part) for path, part in self.parts.items() if path and path[0] in self.negative_merits
        )
        return frozenset(
            qualify_name(path, part, spec.name) for path, part in parts for spec in part.comparisons
        )

    @cached_property
    def comparison_specs(self) -> tuple[ComparisonSpec, ...]:
        return tuple(
            qualify_spec(path, part, spec)
            for path, part in self.parts.items()
            for spec in part.comparison_specs
        )


def qualify_name(path: OwnerPath, part: Model, name: str) -> str:
    """Prefix a name in `part` with its `path`. A goal that is named after its owner is the path itself."""
    return PATH_SEPARATOR.join(path if path[-1:] == (name,) == (part.goal,) else (*path, name))


def qualify_spec(path: OwnerPath, part: Model, spec: ComparisonSpec) -> ComparisonSpec:
    return spec._replace(
        name=qualify_name(path, part, spec.name), parent=qualify_name(path, part, spec.parent)
    )


def list_nodes(model: Model) -> list[str]:
    """Return the criteria of a hierarchy, or the nodes of a network."""
    return list(model.cluster_by_node or dict.fromkeys(name for name, _, _ in model.rows))


def _has_keyword(name: str, keywords: Iterable[str]) -> bool:
    return any(keyword in name.casefold() for keyword in keywords)


def mentions_cost_or_risk(name: str) -> bool:
    return _has_keyword(name, _NEGATIVE_KEYWORDS)


def find_negative_merits(owners: Iterable[str]) -> tuple[str, ...] | None:
    """Return the costs and risks among `owners`; None unless each names one merit, and both signs occur."""
    signs = {}
    for owner in owners:
        if mentions_cost_or_risk(owner) and _INVERTING_WORD.search(owner):
            return None
        signs[owner] = _has_keyword(owner, _POSITIVE_KEYWORDS) - mentions_cost_or_risk(owner)
    return tuple(owner for owner in signs if signs[owner] < 0) if set(signs.values()) == {-1, 1} else None


def _list_parts(control: Model, subnetworks: Mapping[str, Model]) -> dict[OwnerPath, Model]:
    parts: dict[OwnerPath, Model] = {(): control}
    for owner, subnetwork in subnetworks.items():
        nested = subnetwork.parts if isinstance(subnetwork, NestedModel) else {(): subnetwork}
        parts |= {(owner, *path): part for path, part in nested.items()}
    return parts


def _name_nodes(goal: str, paths: Iterable[OwnerPath]) -> dict[OwnerPath, str]:
    """Name each path after its last owner or, if that name is not unique, in full."""
    names = {path: path[-1] if path else goal for path in paths}
    counts = Counter(names.values())
    return {
        path: PATH_SEPARATOR.join(path) if path and counts[name] > 1 else name for path, name in names.items()
    }


def _validate_subnetworks(control: Model, subnetworks: Mapping[str, Model]) -> dict[str, Model]:
    """Key `subnetworks` by the spelling of `control`, in its order."""
    if not subnetworks:
        raise ModelError("Give at least one subnetwork.", "subnetworks")
    candidates = control.alternatives or list_nodes(control)
    expected = "an alternative of the control model" if control.alternatives else "a criterion or a node"
    owners = (resolve_name(key, NameIndex(candidates), expected, "subnetworks") for key in subnetworks)
    by_owner = dict(zip(validate_names(owners, "subnetworks"), subnetworks.values(), strict=True))
    for owner, subnetwork in by_owner.items():
        require_type(f"subnetworks[{owner!r}]", subnetwork, Model, "Model.hierarchy or Model.network")
        if not subnetwork.alternatives:
            raise ModelError(
                f"The subnetwork of {owner!r} has no alternatives. Add them.", "subnetworks", owner
            )
        if isinstance(subnetwork, NestedModel) and subnetwork.negative_merits:
            problem = (
                f"The subnetwork of {owner!r} has merits of its own, but BOCR applies to the top level only."
            )
            raise ModelError(f"{problem} Make the merits the top level.", "subnetworks", owner)
    for owner, part in [("subnetworks", control), *by_owner.items()]:
        if part.constraints or part.blanks:
            problem = "Every subnetwork scores all alternatives, so neither constraints nor blanks apply."
            raise ModelError(
                f"{problem} Remove the alternatives that fail, and fill in blanks.", "subnetworks", owner
            )
    return {owner: by_owner[owner] for owner in candidates if owner in by_owner}


def _validate_alternatives(subnetworks: Mapping[str, Model], alternatives: Sequence[str]) -> tuple[str, ...]:
    names = validate_names(alternatives, "alternatives") or next(iter(subnetworks.values())).alternatives
    for owner, subnetwork in subnetworks.items():
        own_names = subnetwork.alternatives
        if len(own_names) != len(names) or normalize_name_set(own_names) != normalize_name_set(names):
            actual, expected = (format_list(group, 8, quote=True) for group in (own_names, names))
            problem = f"The subnetwork of {owner!r} has the alternatives {actual}; expected {expected}."
            raise ModelError(f"{problem} Give every subnetwork the same alternatives.", "subnetworks", owner)
    return names


def _validate_merits(
    owners: Sequence[str], bocr: str | None, negative_merits: Sequence[str] | None
) -> tuple[str, ...]:
    formulas = get_args(BocrFormulaName.__value__)
    if bocr is not None and bocr not in formulas:
        raise ModelError(f"bocr is {format_list(formulas, conjunction='or')}; got {bocr!r}.", "bocr")
    if negative_merits is None:
        negative_merits = find_negative_merits(owners) or ()
    keys = validate_names(negative_merits, "negative_merits")
    matches = {resolve_name(key, NameIndex(owners), "a merit", "negative_merits") for key in keys}
    if bocr and not matches:
        problem = f"The names {format_list(owners, quote=True)} do not say which are costs or risks."
        raise ModelError(f"{problem} List those under negative_merits.", "bocr")
    return tuple(owner for owner in owners if owner in matches)


def attach_subnetworks(
    control: Model,
    subnetworks: Mapping[str, Model],
    alternatives: Sequence[str] = (),
    *,
    bocr: BocrFormulaName | None = None,
    negative_merits: Sequence[str] | None = None,
) -> NestedModel:
    """Return the model in which some nodes of `control` own a subnetwork that scores the alternatives.

    Parameters
    ----------
    control : a hierarchy or network without alternatives; or strategic criteria, whose alternatives are the
        keys of `subnetworks`
    subnetworks : by owner, a hierarchy or network with the alternatives, or another model with subnetworks
    alternatives : their order in the result; by default that of the first subnetwork
    bocr : the default formula, which is "additive" if there are negative merits
    negative_merits : the owners under which a high priority is bad. By default the costs and risks, if every
        owner's name says which merit it is.

    Examples
    --------
    >>> merits = {name: Model.hierarchy(name, [], ["North", "South"]) for name in ("Benefits", "Costs")}
    >>> model = attach_subnetworks(Model.hierarchy("Site", list(merits)), merits)
    >>> [spec.name for spec in model.comparisons], model.negative_merits
    (['Site', 'Benefits', 'Costs'], ('Costs',))
    """
    require_type("control", control, Model, "Model.hierarchy or Model.network")
    if isinstance(control, NestedModel):
        raise ModelError("The control model has subnetworks already. Attach them all at once.", "subnetworks")
    subnetworks = _validate_subnetworks(control, subnetworks)
    negative_merits = _validate_merits(list(subnetworks), bocr, negative_merits)
    parts = _list_parts(control, subnetworks)
    if (count := len(parts) - 1) > _MAX_SUBNETWORKS:
        raise ModelError(
            f"A model has at most {_MAX_SUBNETWORKS} subnetworks; this has {count:,}.", "subnetworks"
        )
    names, children = _name_nodes(control.goal, parts), dict[str, tuple[str, ...]]()
    for path in list(parts)[1:]:
        children[names[path[:-1]]] = (*children.get(names[path[:-1]], ()), names[path])
    model = NestedModel(
        control.goal,
        Model(control.goal, children).children,
        _validate_alternatives(subnetworks, alternatives),
        weights={
            qualify_name(path, part, name): weights
            for path, part in parts.items()
            for name, weights in part.weights.items()
        },
        description=control.description,
        control=replace(control, description=""),
        subnetworks=subnetworks,
        bocr=bocr or ("additive" if negative_merits else None),
        negative_merits=negative_merits,
    )
    for name, count in Counter(spec.name for spec in model.comparison_specs).items():
        if count > 1:
            remedy = "Give the subnetwork a goal of its own."
            raise ModelError(f"Two comparisons would be named {name!r}. {remedy}", "subnetworks", name)
    return model
