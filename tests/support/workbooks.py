"""Composing invented workbooks around known matrices, with the titles, working and clutter that authors add."""

import io
import random
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np
import xlsxwriter

from ahpkit.io.sources.loading import InMemoryFile


class Language(NamedTuple):
    criteria: str
    alternatives: str
    title: str
    words: str  # goal, criterion, expert, sum, weight, normalised, check, result


LANGUAGES = (
    Language(
        "Price,Fuel economy,Safety,Comfort,Resale value,Style",
        "Aster,Birch,Cedar,Dahlia,Elm",
        "Alternatives with respect to {}",
        "Goal,Criterion,Expert,Sum,Weight,Normalised matrix,Consistency check,Result",
    ),
    Language(
        "Precio,Calidad,Plazo de entrega,Garantía,Ubicación,Servicio",
        "Norte,Sur,Este,Oeste,Centro",
        "Matriz de comparación: {}",
        "Objetivo,Criterio,Experto,Suma,Vector promedio,Matriz normalizada,Paso 2,Resultado",
    ),
    Language(
        "Harga,Mutu,Daya Tahan,Jarak,Pelayanan,Merek",
        "Toko 1,Toko 2,Toko 3,Toko 4,Toko 5",
        "Perbandingan alternatif berdasarkan {}",
        "Tujuan,Kriteria,Responden,Jumlah,Prioritas,Normalisasi,Uji konsistensi,Hasil",
    ),
    Language(
        "Цена,Надёжность,Срок службы,Дизайн,Масса,Гарантия",
        "Альфа,Бета,Гамма,Дельта,Омега",
        "Сравнение по критерию «{}»",
        "Цель,Критерий,Эксперт,Сумма,Вектор,Нормировка,Проверка,Итог",
    ),
    Language(
        "价格,质量,交货期,售后服务,信誉,距离",
        "甲公司,乙公司,丙公司,丁公司,戊公司",
        "{}判断矩阵",
        "目标,准则,专家,合计,特征向量,归一化,一致性检验,结果",
    ),
    Language(
        "Hinta,Laatu,Sijainti,Koko,Kunto,Melu",
        "A,B,C,D,E",
        "Vaihtoehdot ({})",
        "Tavoite,Kriteeri,Asiantuntija,Yhteensä,Painoarvo,Normeerattu,Tarkistus,Tulos",
    ),
)
LINKS = ("corner", "title", "sentence", "numbered", "left", "sheet", "legend", "ordinal", "order")
CELL_STYLES = ("exact", "rounded", "fractions", "upper", "lower", "zeros", "dashes")
GRADES = [Fraction(1, grade) for grade in range(2, 10)] + [Fraction(grade) for grade in (1, 1, *range(1, 10))]


class PlantedComparison(NamedTuple):
    """`parent` is None for the goal. `matrices` has one array of fractions for each respondent."""

    parent: str | None
    items: list[str]
    matrices: list[np.ndarray]


@dataclass
class Composer:
    """One seeded workbook: `planted` is its content, and `style` the choices that shaped it."""

    seed: int
    planted: list[PlantedComparison] = field(default_factory=list)
    style: dict = field(default_factory=dict)

    def compose(self) -> InMemoryFile:
        rng = self.rng = random.Random(self.seed)
        self.language = rng.choice(LANGUAGES)
        keys = ["goal", "criterion", "expert", "sum", "weight", "normalised", "check", "result"]
        self.words = dict(zip(keys, self.language.words.split(","), strict=True))
        style = self.style
        style.update(link=rng.choice(LINKS), cells=rng.choice(CELL_STYLES), gap=rng.randint(0, 3))
        style.update(
            direction=rng.choice(["down", "down", "across", "sheets"]),
            labels=rng.choice(["both"] * 4 + ["rows", "header"]),
        )
        for name in (
            "sums",
            "weights",
            "normalised",
            "copy",
            "square",
            "ratio",
            "legend",
            "unrelated",
            "mean",
        ):
            style[name] = rng.random() < 0.3
        style["respondents"] = rng.choice([1, 1, 1, 3])
        if style["link"] == "sheet":
            style.update(direction="sheets", respondents=1)
        if style["link"] == "corner":
            style["labels"] = "both"
        self.criteria = rng.sample(self.language.criteria.split(","), rng.randint(3, 6))
        alternatives = self.language.alternatives.split(",")[: rng.randint(2, 5)]
        codes = [f"K{number}" for number in range(1, len(self.criteria) + 1)]
        root_items = codes if style["link"] == "legend" else self.criteria
        for parent, items in [(None, root_items), *((parent, alternatives) for parent in root_items)]:
            matrices = [self._draw_matrix(len(items)) for _ in range(style["respondents"])]
            self.planted.append(PlantedComparison(parent, items, matrices))
        return self._write_workbook(self._arrange_sheets())

    def _draw_matrix(self, n):
        matrix = np.full((n, n), Fraction(1))
        for i, j in combinations(range(n), 2):
            matrix[i, j] = self.rng.choice(GRADES)
            matrix[j, i] = 1 / matrix[i, j]
        return matrix

    def _arrange_sheets(self):
        style, sheets = self.style, {}
        versions = [
            [planted.matrices[index] for planted in self.planted] for index in range(style["respondents"])
        ]
        names = [f"{self.words['expert']} {number}" for number in range(1, len(versions) + 1)]
        if len(versions) > 1 and style["mean"]:
            versions.append(
                [
                    np.array(planted.matrices, float).prod(axis=0) ** (1 / len(versions))
                    for planted in self.planted
                ]
            )
            names.append(self.words["result"])
        for name, matrices in zip(names, versions, strict=True):
            sections = [self._build_section(index, matrix) for index, matrix in enumerate(matrices)]
            if len(versions) == 1 and style["direction"] == "sheets":
                titles = [self.words["goal"], *self.criteria] if style["link"] == "sheet" else None
                sheets |= {
                    titles[index] if titles else f"Sheet{index + 1}": rows
                    for index, rows in enumerate(sections)
                }
            else:
                join = join_across if style["direction"] == "across" else join_down
                sheets[name if len(versions) > 1 else "AHP"] = join(
                    sections, max(style["gap"], join is join_across)
                )
        first = next(iter(sheets))
        if style["link"] == "legend":
            legend = [[f"K{number}", name] for number, name in enumerate(self.criteria, 1)]
            legend = self.rng.choice([legend, [[" = ".join(row)] for row in legend]])
            sheets[first] = self.rng.choice([join_down, join_across])([legend, sheets[first]], 2)
        for table in self._build_clutter():
            if self.rng.random() < 0.5:
                sheets[f"Notes {len(sheets)}"] = table
            else:
                sheets[first] = self.rng.choice([join_down, join_across])([sheets[first], table], 2)
        return sheets

    def _build_clutter(self):
        rng, alternatives = self.rng, self.planted[1].items
        if self.style["legend"]:
            yield [[grade, f"{grade}x", f"1/{grade}"] for grade in (1, 3, 5, 7, 9)]
            yield [["n", *range(1, 8)], ["RI", 0, 0, 0.58, 0.9, 1.12, 1.24, 1.32]]
        if self.style["unrelated"]:
            yield [
                ["", *self.criteria],
                *([name, *(rng.randint(1, 5) for _ in self.criteria)] for name in alternatives),
            ]
            ranking = rng.sample(alternatives, len(alternatives))
            yield [
                [name, round(rng.random(), 3), other, rank]
                for rank, (name, other) in enumerate(zip(alternatives, ranking, strict=True), 1)
            ]

    def _build_section(self, index, matrix):
        """Return the rows of one matrix with its title and working."""
        style, words, items = self.style, self.words, self.planted[index].items
        name = self.criteria[index - 1] if index else words["goal"]
        titles = {
            "title": name,
            "legend": name,
            "sentence": self.language.title.format(name) if index else name,
            "numbered": f"2.{index}. {name}",
            "ordinal": f"{words['criterion']} {index}" if index else name,
        }
        values = matrix.astype(float)
        weights = (values / values.sum(axis=0)).mean(axis=1)
        corner = name if style["link"] == "corner" else ""
        cells = [[self._format_cell(matrix, i, j) for j in range(len(items))] for i in range(len(items))]
        rows = self._add_labels(cells, items, corner)
        has_header, has_labels = style["labels"] != "rows", style["labels"] != "header"
        if style["weights"]:
            rows = join_across([rows, [[words["weight"]]] * has_header + [[weight] for weight in weights]], 0)
        if style["sums"]:
            rows.append([words["sum"]] * has_labels + list(values.sum(axis=0)) + [1] * style["weights"])
        if style["link"] == "left":
            rows = join_across([[[]] * has_header + [[name]], rows], 0)
        parts = [[[titles[style["link"]]], *rows] if style["link"] in titles else rows]
        working = {
            "normalised": (words["normalised"], (values / values.sum(axis=0)).round(3).tolist()),
            "copy": (words["check"], cells),
            "square": ("A²", (values @ values).tolist()),
        }
        parts += (
            [[title], *self._add_labels(table, items, corner)]
            for key, (title, table) in working.items()
            if style[key]
        )
        if style["ratio"]:
            parts.append([["CI :", 0.04], ["RI :", 0.9], ["CR :", 0.044]])
        return (join_down if style["direction"] == "across" or style["gap"] % 2 else join_across)(parts, 1)

    def _add_labels(self, cells, items, corner):
        labels = self.style["labels"]
        rows = [
            [item, *row] if labels != "header" else list(row) for item, row in zip(items, cells, strict=True)
        ]
        return rows if labels == "rows" else [[corner] * (labels == "both") + items, *rows]

    def _format_cell(self, matrix, i, j):
        value, style = matrix[i, j], self.style["cells"]
        if isinstance(value, float):
            return value
        if (style in ("upper", "zeros") and i > j) or (style == "lower" and i < j):
            return 0 if style == "zeros" else ""
        if style == "dashes" and i == j and self.style["labels"] == "both":
            return "-"
        return (
            str(value)
            if style == "fractions"
            else round(float(value), 2)
            if style == "rounded"
            else float(value)
        )

    def _write_workbook(self, sheets):
        stream = io.BytesIO()
        with xlsxwriter.Workbook(stream, {"in_memory": True}) as workbook:
            for name, rows in sheets.items():
                sheet, top, left = (
                    workbook.add_worksheet(name),
                    self.rng.randint(0, 4),
                    self.rng.randint(0, 3),
                )
                for index, row in enumerate(rows):
                    sheet.write_row(top + index, left, row)
        return InMemoryFile("composed.xlsx", stream.getvalue())


def join_down(parts, gap):
    return [row for part in parts for row in (*part, *[[]] * gap)][: -gap or None]


def join_across(parts, gap):
    widths = [max(map(len, part)) + gap for part in parts]
    rows = []
    for index in range(max(map(len, parts))):
        pieces = (list(part[index]) if index < len(part) else [] for part in parts)
        rows.append(
            [
                cell
                for piece, width in zip(pieces, widths, strict=True)
                for cell in piece + [""] * (width - len(piece))
            ]
        )
    return rows
