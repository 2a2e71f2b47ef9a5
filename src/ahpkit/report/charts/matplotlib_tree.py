"""Drawing a TreeChart with Matplotlib. Lengths are in points, and y runs downwards."""

from itertools import accumulate, pairwise
from typing import NamedTuple

from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from ahpkit.report.charts.spec import BLUE, SECONDARY_TEXT_COLOR, TreeChart, TreeNode
from ahpkit.report.charts.text_style import TextStyle

MIN_TREE_COLUMN_WIDTH = 80

_TEXT = TextStyle(8)
_COLUMN_GAP, _ROW_GAP, _BOX_PADDING, _MAX_BOX_WIDTH = 16, 5, 3, 150
_CRITERION_FILL, _END_FILL = "#ffffff", "#e3eff8"


class _Box(NamedTuple):
    text: str
    column: int
    y: float
    fill_color: str


def count_tree_columns(chart: TreeChart) -> int:
    def count_levels(node: TreeNode) -> int:
        return 1 + max(map(count_levels, node.children), default=0)

    return count_levels(chart.root) + bool(chart.alternatives)


def draw_tree(figure: Figure, chart: TreeChart, width: float) -> float:
    """Draw the chart in axes of about `width`, and return the height that they need."""
    column_count = count_tree_columns(chart)
    pitch = (width + _COLUMN_GAP) / column_count
    box_width = min(pitch - _COLUMN_GAP, _MAX_BOX_WIDTH)
    gap, last_column = pitch - box_width, column_count - 1
    boxes: list[_Box] = []
    leaves: list[_Box] = []
    segments: list[list[tuple[float, float]]] = []

    def format_node(node: TreeNode) -> str:
        texts = filter(None, [node.label, node.value])
        return "\n".join(_TEXT.wrap(text, 0.9 * box_width - _BOX_PADDING) for text in texts)

    def get_box_height(text: str) -> float:
        return _TEXT.get_height(text) + 2 * _BOX_PADDING

    def measure_subtree(node: TreeNode) -> float:
        return max(get_box_height(format_node(node)) + _ROW_GAP, sum(map(measure_subtree, node.children)))

    def connect_boxes(sources: list[_Box], targets: list[_Box]) -> None:
        x = targets[0].column * pitch - gap / 2
        segments.extend([(box.column * pitch + box_width, box.y), (x, box.y)] for box in sources)
        segments.extend([(x, box.y), (x + gap / 2, box.y)] for box in targets)
        y_values = [box.y for box in (*sources, *targets)]
        segments.append([(x, min(y_values)), (x, max(y_values))])

    def add_boxes(nodes: list[TreeNode], column: int, center: float, fill_color: str) -> list[_Box]:
        heights, siblings = list(map(measure_subtree, nodes)), []
        edges = accumulate(heights, initial=center - sum(heights) / 2)
        for node, (top, bottom) in zip(nodes, pairwise(edges), strict=True):
            siblings.append(box := _Box(format_node(node), column, (top + bottom) / 2, fill_color))
            if node.children:
                connect_boxes([box], add_boxes(node.children, column + 1, box.y, _CRITERION_FILL))
            else:
                leaves.append(box)
        boxes.extend(siblings)
        return siblings

    add_boxes([chart.root], 0, 0, _END_FILL)
    if chart.alternatives:
        connect_boxes(leaves.copy(), add_boxes(list(chart.alternatives), last_column, 0, _END_FILL))
    height = max(measure_subtree(chart.root), sum(map(measure_subtree, chart.alternatives)))
    axes = figure.add_subplot(xlim=(-1, last_column * pitch + box_width + 1), ylim=(height / 2, -height / 2))
    axes.set_axis_off()
    rectangles = []
    for text, column, y, _ in boxes:
        left, right, half_height = column * pitch, column * pitch + box_width, get_box_height(text) / 2
        top, bottom = y - half_height, y + half_height
        rectangles.append([(left, top), (right, top), (right, bottom), (left, bottom)])
        axes.text(
            (left + right) / 2,
            y,
            text,
            ha="center",
            va="center",
            in_layout=False,
            **_TEXT.get_properties(text),
        )
    fill_colors = [box.fill_color for box in boxes]
    axes.add_collection(LineCollection(segments, colors=SECONDARY_TEXT_COLOR, linewidths=0.75), autolim=False)
    axes.add_collection(
        PolyCollection(rectangles, facecolors=fill_colors, edgecolors=BLUE, linewidths=0.75), autolim=False
    )
    return height
