"""The questionnaire model that the exported forms and the web app share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from ahpkit.errors import AhpError, require_choice, require_type
from ahpkit.matrix.scales import parse_scale
from ahpkit.messages import Option
from ahpkit.study.model import Model
from ahpkit.study.names import require_distinct_names
from ahpkit.study.subnetworks import NestedModel
from ahpkit.survey.design import (
    MIN_PAIRS_PER_ITEM,
    Pair,
    draw_boolean,
    list_all_pairs,
    permute_design,
    select_balanced_pairs,
    shuffle_values,
)
from ahpkit.survey.wording import Comparative, Phrases, Wording

type VerbalScale = Literal["saaty", "saaty9", "saaty7"]
type Design = Literal["all-pairs", "shortened", "adaptive", "best-worst"]

DESIGNS: frozendict[Design, str] = frozendict(
    {
        "all-pairs": "All pairs",
        "shortened": "A shortened, balanced set",
        "adaptive": "Adaptive: the pairs that matter most",
        "best-worst": "Best-worst: each item against the best and the worst",
    }
)
MAX_PAIRS = 20_000


class ComparisonPrompt(NamedTuple):
    """A comparison as it is asked: which of two `items` is more `comparative` with respect to `parent`."""

    name: str
    items: tuple[str, ...]
    parent: str
    comparative: Comparative = "important"


def build_comparison_prompts(model: Model) -> tuple[ComparisonPrompt, ...]:
    """Return a prompt for each comparison of `model` that needs judgments."""
    prompts = []
    negative_names = model.negative_comparisons if isinstance(model, NestedModel) else frozenset()
    for spec in model.comparisons:
        compares_alternatives = spec.kind == "levels" or set(spec.items) <= set(model.alternatives)
        comparative: Comparative = "preferable" if compares_alternatives else "important"
        if compares_alternatives and spec.name in negative_names:
            comparative = "costly"
        prompts.append(ComparisonPrompt(spec.name, spec.items, spec.parent, comparative))
    return tuple(prompts)


@dataclass(frozen=True)
class Questionnaire:
    """The comparisons to ask, the scale, the design and the wording. `of` builds and validates one from a model.

    `model` is the source of `comparisons`. The exported forms need it, and the web app does not.
    """

    comparisons: tuple[ComparisonPrompt, ...]
    scale: str = "saaty"
    design: Design = "all-pairs"
    per_item: int | None = None
    model: Model | None = None
    pair_budget: int | None = None
    wording: Wording = Wording()  # noqa: RUF009

    @classmethod
    def of(
        cls,
        model: Model,
        *,
        short: bool = False,
        per_item: int | None = None,
        scale: VerbalScale = "saaty",
        design: Design = "all-pairs",
        pair_budget: int | None = None,
        wording: Wording | None = None,
    ) -> Questionnaire:
        """Ask every pair or, if `short` or `per_item` is given, a connected and balanced subset.

        Parameters
        ----------
        per_item : the number of pairs that contain each item; one more where balance requires it
        scale : the grades 1 to 9, the odd ones among them, or the odd ones up to 7
        design : "best-worst" asks for the best and the worst item, then 2n - 3 pairs; "adaptive" needs the web app
        pair_budget : the number of pairs in the adaptive design; by default half of them
        wording : the language, and any reworded questions and grades

        Examples
        --------
        >>> model = Model.hierarchy("Site", list("ABCDEFGHIJKL"))
        >>> Questionnaire.of(model).pair_count, Questionnaire.of(model, short=True).pair_count
        (66, 24)
        """
        require_type("model", model, Model, "Model.hierarchy or load_model(path).model")
        require_choice("scale", scale, get_args(VerbalScale.__value__))
        if short or per_item is not None:
            if design not in ("all-pairs", "shortened"):
                option = Option("short", True) if short else Option("per_item")
                raise AhpError(t"{Option('design', design)} selects its own pairs. Leave out {option}.")
            design = "shortened"
        comparisons = build_comparison_prompts(model)
        if not comparisons:
            raise AhpError(
                f"There is nothing to ask about {model.goal!r}. Give at least two items to compare."
            )
        questionnaire = cls(comparisons, scale, design, per_item, model, pair_budget, wording or Wording())
        questionnaire.validate()
        return questionnaire

    def validate(self) -> None:
        """Raise AhpError if the names, the design or the wording cannot be asked."""
        require_choice("design", self.design, DESIGNS)
        require_type("wording", self.wording, Wording, 'Wording("es")')
        if self.per_item is not None and self.per_item < MIN_PAIRS_PER_ITEM:
            raise AhpError(
                f"Each item must be in at least {MIN_PAIRS_PER_ITEM} pairs to connect them all; got {self.per_item}."
            )
        self.validate_names()
        if self.wording.grades:
            for comparison in self.comparisons:
                self.get_phrases(comparison).validate_labels((1, *self.grades))
        if self.design == "adaptive" and self.pair_count < self.min_pair_count:
            raise AhpError(
                f"{self.pair_count} pairs are too few to check each comparison's answers against each other. "
                f"Ask at least {self.min_pair_count}."
            )
        if self.pair_count > MAX_PAIRS:
            remedy = t"Add {Option('short', True)}, or compare" if self.design == "all-pairs" else t"Compare"
            raise AhpError(
                t"That would be {self.pair_count:,} questions; the limit is {MAX_PAIRS:,}. "
                + remedy
                + t" fewer items."
            )

    @property
    def short(self) -> bool:
        return self.design == "shortened"

    @cached_property
    def grades(self) -> tuple[float, ...]:
        """The scale's grades above 1, in ascending order."""
        return tuple(grade for grade in parse_scale(self.scale).grades.tolist() if grade > 1)

    @cached_property
    def pairs(self) -> tuple[tuple[Pair, ...], ...]:
        """The (left, right) item indices to ask in each comparison, in the order of the exported forms."""
        return tuple(self._select_pairs(len(comparison.items)) for comparison in self.comparisons)

    @cached_property
    def pair_count(self) -> int:
        """The number of pairs that each respondent is asked."""
        if self.design == "best-worst":
            return sum(2 * len(comparison.items) - 3 for comparison in self.comparisons)
        count = sum(map(len, self.pairs))
        if self.design != "adaptive":
            return count
        default_budget = max(self.min_pair_count, (count + 1) // 2)
        return min(count, default_budget if self.pair_budget is None else self.pair_budget)

    @property
    def min_pair_count(self) -> int:
        """The number of pairs in a cycle through the items of each comparison."""
        return sum(n if (n := len(comparison.items)) > 2 else 1 for comparison in self.comparisons)

    def get_phrases(self, comparison: ComparisonPrompt) -> Phrases:
        return self.wording.get_phrases(comparison.comparative, self.scale)

    def get_model(self) -> Model:
        """Return `model`, or raise AhpError if the questionnaire has none."""
        if self.model is None:
            raise AhpError("This questionnaire has no `model`. Build it with Questionnaire.of(model).")
        return self.model

    def validate_names(self, preprocess: Callable[[str], str] = str) -> None:
        """Raise AhpError if two comparisons, or two items of one, have the same name key after `preprocess`."""
        require_distinct_names([comparison.name for comparison in self.comparisons], preprocess)
        for comparison in self.comparisons:
            require_distinct_names(comparison.items, preprocess)

    def select_respondent_pairs(self, seed: str, comparison_index: int) -> frozenset[Pair]:
        """Return the pairs (i < j) of one comparison that the respondent with this `seed` is asked."""
        pairs = self.pairs[comparison_index]
        if not self.short:
            return frozenset(pairs)
        # Each respondent gets a different permutation of the design, so that the group covers every pair.
        n = len(self.comparisons[comparison_index].items)
        return permute_design(n, pairs, f"{seed} items {comparison_index}")

    def list_respondent_prompts(self, seed: str) -> list[tuple[int, int, int]]:
        """List one respondent's (comparison, left item, right item) indices. `seed` shuffles pairs and sides."""
        return [
            prompt
            for index in range(len(self.comparisons))
            for prompt in shuffle_prompts(seed, index, self.select_respondent_pairs(seed, index))
        ]

    def _select_pairs(self, n: int) -> tuple[Pair, ...]:
        all_pairs = list_all_pairs(n)
        if not self.short:
            return all_pairs
        per_item = None if self.per_item is None else self.per_item + n * self.per_item % 2
        return min(all_pairs, select_balanced_pairs(n, per_item), key=len)


def shuffle_prompts(seed: str, comparison_index: int, pairs: Iterable[Pair]) -> list[tuple[int, int, int]]:
    """Return (comparison, left item, right item) for `pairs` (i < j), in the order and sides that `seed` determines."""
    index = comparison_index
    return [
        (index, j, i) if draw_boolean(f"{seed} sides {index} {i} {j}") else (index, i, j)
        for i, j in shuffle_values(pairs, f"{seed} order {index}")
    ]
