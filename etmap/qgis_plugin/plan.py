"""A cropping plan that is typed in a dialog: its table, and the file that etmap gets."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import NULL, QgsProcessingException, QgsProcessingUtils
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QWheelEvent
from qgis.PyQt.QtWidgets import QComboBox, QCompleter, QGridLayout, QLabel, QLineEdit, QWidget

PLAN_COLUMNS = ["Crop", "Planting", "Share (%)", "Harvest"]
_EXAMPLES = ("choose or type", "e.g. 15 Nov", "e.g. 40", "optional")
_WIDTH = len(PLAN_COLUMNS)
Rows = list[list[str]]


def plan_rows(matrix: Any) -> Rows:
    """The rows that hold anything. Processing gives all cells in one list, or with commas."""
    if matrix in (None, NULL):
        return []
    cells = matrix.split(",") if isinstance(matrix, str) else list(matrix)
    if cells and all(isinstance(row, (list, tuple)) for row in cells):
        rows = [_texts(row) for row in cells]
    else:
        rows = [_texts(cells[at : at + _WIDTH]) for at in range(0, len(cells), _WIDTH)]
    return [row for row in rows if any(row)]


def plan_file(rows: Rows) -> str:
    """A temporary CSV file. It has the field's name, because etmap's messages name the file."""
    if any(len(row) != _WIDTH for row in rows):
        raise QgsProcessingException(
            f"Each row of “Typed plan” needs {_WIDTH} cells, though some may be empty: "
            f"{', '.join(PLAN_COLUMNS)}."
        )
    path = Path(QgsProcessingUtils.generateTempFilename("plan")).with_name("Typed plan.csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([PLAN_COLUMNS, *rows])
    return str(path)


def _texts(cells: Sequence[Any]) -> list[str]:
    return ["" if cell in (None, NULL) else str(cell).strip() for cell in cells]


class PlanTable(QWidget):
    """A row for each crop, and always an empty one below them."""

    edited = pyqtSignal()

    def __init__(self, crops: Sequence[str]) -> None:
        super().__init__()
        self.crops = crops
        self.cells: list[list[QLineEdit]] = []
        self.grid = QGridLayout(self)
        self.grid.setContentsMargins(0, 0, 0, 0)
        self.grid.setSpacing(2)
        for column, header in enumerate(PLAN_COLUMNS):
            self.grid.addWidget(QLabel(header), 0, column)
            self.grid.setColumnStretch(column, 1 if column else 2)
        self._add_row()

    def matrix(self) -> list[str]:
        """The cells of the rows that hold anything, as Processing keeps a table."""
        rows = plan_rows([cell.text() for row in self.cells for cell in row])
        return [text for row in rows for text in row]

    def show_matrix(self, matrix: Any) -> None:
        """Fill it in, as for a run from the history."""
        texts = [text for row in plan_rows(matrix) for text in row]
        if texts == self.matrix():
            return
        self.blockSignals(True)
        while len(self.cells) * _WIDTH <= len(texts):
            self._add_row()
        for at, cell in enumerate([cell for row in self.cells for cell in row]):
            cell.setText(texts[at] if at < len(texts) else "")
        self.blockSignals(False)

    def _add_row(self) -> None:
        crop = _CropBox(self.crops)
        others = [QLineEdit() for _ in PLAN_COLUMNS[1:]]
        last: QWidget | None = self.cells[-1][-1] if self.cells else None
        self.cells.append([crop.lineEdit(), *others])
        for column, box in enumerate([crop, *others]):
            self.grid.addWidget(box, len(self.cells), column)
            if last is not None:
                self.setTabOrder(last, box)
            last = box
        for cell, example in zip(self.cells[-1], _EXAMPLES):
            cell.setPlaceholderText(example)
            cell.textChanged.connect(self._changed)

    def _changed(self) -> None:
        if any(cell.text() for cell in self.cells[-1]):
            self._add_row()
        self.edited.emit()


class _CropBox(QComboBox):
    """The list of crops. Any other name that etmap knows, such as `corn`, can be typed."""

    def __init__(self, crops: Sequence[str]) -> None:
        super().__init__()
        self.setEditable(True)
        self.addItems(["", *crops])
        self.setInsertPolicy(self.InsertPolicy.NoInsert)
        self.setMaxVisibleItems(20)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(14)
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 30)
        self.completer().setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
        self.completer().setFilterMode(Qt.MatchFlag.MatchContains)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling down the dialog must change no crop
