"""A report's text and tables as LaTeX. Figures are separate files."""

from ahpkit.formatting import MISSING
from ahpkit.report.document import Bullets, Heading, Report, Verbatim, flatten_blocks
from ahpkit.report.tables.spec import Table, format_text

_PREAMBLE = r"""% For names in other scripts than Latin, use XeLaTeX or LuaLaTeX and a \setmainfont that has them.
\documentclass{article}
\usepackage{booktabs,float,graphicx,iftex,longtable}
\ifPDFTeX\usepackage[T1]{fontenc}\else\usepackage{fontspec}\fi
\usepackage[margin=25mm]{geometry}
\begin{document}"""
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After the \\ that ends a row, LaTeX would parse these two as its options.
        "[": "{[}",
        "*": "{*}",
        MISSING: "--",
        "λ": r"\ensuremath{\lambda}",  # pdfLaTeX has no Greek in text mode.
    }
)
_SHRINK_TO_LINE_WIDTH = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_LINES_PER_PAGE = 45
_MAX_UNWRAPPED_LENGTH = 36


def escape_latex(text: str) -> str:
    r"""Escape the characters that LaTeX would interpret.

    >>> print(escape_latex("50% & more_"))
    50\% \& more\_
    """
    return format_text(text).translate(_ESCAPES)


def render_latex_table(table: Table, placement: str = "htbp") -> str:
    """Return a booktabs table: a float that shrinks to the line width, or a longtable if it exceeds a page."""
    rows, headings = table.format_rows(), [column.heading for column in table.columns]
    widths = [max(map(len, cells)) for cells in zip(headings, *rows, strict=True)]
    wrapped_column = rf"p{{{0.65 if len(headings) <= 3 else 0.3}\linewidth}}"
    column_spec = "".join(
        "r" if column.is_numeric else "l" if width <= _MAX_UNWRAPPED_LENGTH else wrapped_column
        for column, width in zip(table.columns, widths, strict=True)
    )
    heading_row, *body = (" & ".join(map(escape_latex, row)) + r" \\" for row in [headings, *rows])
    caption = rf"\caption{{{escape_latex(f'{table.title}. {table.note}'.strip())}}}"
    header = [r"\toprule", heading_row, r"\midrule"]
    if len(rows) * (1 + max(widths) // (2 * _MAX_UNWRAPPED_LENGTH)) > _LINES_PER_PAGE:
        opening = [rf"{{\footnotesize\begin{{longtable}}{{{column_spec}}}", rf"{caption} \\"]
        opening += [*header, r"\endfirsthead", *header, r"\endhead"]
        closing = [r"\end{longtable}}"]
    else:
        opening = [rf"\begin{{table}}[{placement}]", r"\centering", caption, _SHRINK_TO_LINE_WIDTH]
        opening += [rf"\begin{{tabular}}{{{column_spec}}}", *header]
        closing = [r"\end{tabular}}", r"\end{table}"]
    return "\n".join([*opening, *body, r"\bottomrule", *closing]) + "\n"


def render_latex(report: Report) -> str:
    paragraphs = [_PREAMBLE]
    for section in (report.summary_section, *report.sections):
        paragraphs.append(rf"\section*{{{escape_latex(section.title)}}}")
        for block in flatten_blocks(section.blocks):
            match block:
                case str():
                    paragraphs.append(escape_latex(block))
                case Heading(text):
                    paragraphs.append(rf"\subsection*{{{escape_latex(text)}}}")
                case Bullets(entries):
                    items = (rf"\item {escape_latex(entry)}" for entry in entries)
                    paragraphs.append("\n".join([r"\begin{itemize}", *items, r"\end{itemize}"]))
                case Verbatim(text):
                    code = escape_latex(text).replace("-", "-{}")  # Two hyphens would become a dash.
                    paragraphs.append(rf"{{\raggedright\small\ttfamily {code}\par}}")
                case Table():
                    # Dozens of consecutive floats would overflow LaTeX's float queue.
                    paragraphs.append(render_latex_table(block, placement="H").rstrip())
    return "\n\n".join([*paragraphs, r"\end{document}"]) + "\n"
