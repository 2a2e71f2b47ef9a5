from ahpkit.report.renderers.text_table import TextColumn, TextTable


def test_wide_characters_take_two_columns():
    table = TextTable([TextColumn("Item", False, ["成本效益", "a"]), TextColumn("n", True, ["1", "10"])])
    assert table.format_lines(80) == ("Item        n", "─" * 13, "成本效益    1\na          10\n")


def test_widest_column_is_wrapped_to_the_width():
    table = TextTable(
        [TextColumn("Long heading", False, ["one two abcdefghij"]), TextColumn("n", True, ["1"])]
    )
    heading, rule, body = table.format_lines(12)
    assert heading.split("\n") == ["Long        ", "heading    n"]
    assert body.splitlines() == ["one two    1", "abcdefgh    ", "ij          "]
    assert len(rule) == 12
