"""Parsing an indented outline, which has one name on each line, under its parent."""

import re

from ahpkit.errors import AhpError

DEFAULT_GOAL = "Goal"

_LINE = re.compile(r"(\s*)(?:[-*•◦▪]\s+)?(.*)")

type Outline = dict[str, Outline]


def parse_outline(text: str, goal: str | None = None) -> tuple[str, Outline]:
    """Return the goal and its nested criteria. Bullets and blank lines are ignored."""
    root: Outline = {}
    stack: list[tuple[int, Outline]] = []  # The indentation and the entries of each open level.
    previous_children = root
    for line_number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        whitespace, name = _LINE.findall(line.expandtabs(4))[0]
        indentation, name = len(whitespace), name.strip()
        if not stack or indentation > stack[-1][0]:
            stack.append((indentation, previous_children))
        while stack and indentation < stack[-1][0]:
            stack.pop()
        if not stack or indentation != stack[-1][0]:
            raise AhpError(
                f"Line {line_number}: {name!r} lines up with nothing above it, so its parent is unclear. "
                "Give it the same indentation as its siblings."
            )
        siblings = stack[-1][1]
        if name in siblings:
            raise AhpError(f"Line {line_number}: {name!r} is listed twice. Give each its own name.")
        previous_children = siblings[name] = {}
    if len(root) == 1:
        [(name, children)] = root.items()
        if name == goal or (children and not goal):
            return name, children
    return goal or DEFAULT_GOAL, root
