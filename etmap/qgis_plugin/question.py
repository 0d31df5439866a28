"""The dialog that asks how to read a table: its columns under a choice of meaning and unit."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from html import escape

from qgis.core import QgsProcessingFeedback
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QWheelEvent
from qgis.PyQt.QtWidgets import (
    QApplication,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QTableWidget,
    QTableWidgetItem,
    QTabWidget,
    QVBoxLayout,
)

from .choices import ColumnChoice, Options, TableChoices
from .fields import Field
from .main_thread import in_main_thread, is_in_background
from .program import MANIFEST, TableQuestionError

_VARIABLES = MANIFEST["variables"]
_POSITION = ("lat", "lon", "elevation")
_ROWS = ("Meaning", "Unit", "Header", "Values", "", "")
_MEANING_ROW, _UNIT_ROW, _HEADER_ROW = range(3)
_WIDEST_COLUMN = 260  # pixels
_NUMBER_OR_NOTHING = re.compile(r"\s*([-+]?\d*\.?\d+)?\s*")
_PROPOSED = "background-color: #fff0b3; color: black;"
_LEGEND = "Yellow, or a question mark, shows what etmap only proposes. Check it before you go on."


def can_ask(feedback: QgsProcessingFeedback) -> bool:
    """Whether someone has pressed Run in the tool's own dialog, for a single run.

    A batch, a model, a script and `qgis_process` each report through another kind of feedback.
    A run for each feature of a layer takes place in the main thread.
    """
    return feedback.inherits("QgsProcessingAlgorithmDialogFeedback") and is_in_background()


def ask(error: TableQuestionError, given: Options, fields: Sequence[Field]) -> Options | None:
    """The reading options that the user settles on, or None on Cancel."""

    def show() -> Options | None:
        reading = TableChoices(error.preview, given, _VARIABLES)
        asked = _fields_to_show(fields, error.preview.get("asked_for", []), reading)
        dialog = TableQuestion(_in_words(error), reading, asked)
        options = dialog.options() if dialog.exec() else None
        dialog.deleteLater()
        return options

    return in_main_thread(show)


class TableQuestion(QDialog):
    """The open questions, a tab for each kind of table, and fields for the other answers."""

    def __init__(self, message: str, reading: TableChoices, fields: Sequence[Field]) -> None:
        super().__init__(QApplication.activeWindow())
        self.setWindowTitle("etmap: how should this table be read?")
        self.reading = reading
        self.problem = _label("")
        self.problem.setStyleSheet("font-weight: bold;")
        self.problem.hide()

        questions = QPlainTextEdit(message)
        questions.setReadOnly(True)
        tabs = QTabWidget()
        for name, columns in reading.tables:
            tabs.addTab(_Preview(columns), name.replace("&", "&&"))  # a lone & marks a shortcut
        form = QFormLayout()
        self.answers: dict[str, Callable[[], str]] = {}
        self.numbers: dict[str, QLineEdit] = {}
        for field in fields:
            self._add_field(form, field)
        button = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(button.Ok | button.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

        layout = QVBoxLayout(self)
        layout.addWidget(questions, 2)
        layout.addWidget(_label(_LEGEND))
        layout.addWidget(tabs, 3)
        layout.addLayout(form)
        layout.addWidget(self.problem)
        layout.addWidget(buttons)
        tabs.setMinimumHeight((len(_ROWS) + 3) * tabs.widget(0).rowHeight(0))
        self.resize(1100, 700)

    def options(self) -> Options:
        """The reading options as the dialog now has them."""
        texts = {name: answer().strip() for name, answer in self.answers.items()}
        return self.reading.options({name: [text] if text else [] for name, text in texts.items()})

    def accept(self) -> None:
        problem = self.reading.conflict()
        for label, box in self.numbers.items():
            if not _NUMBER_OR_NOTHING.fullmatch(box.text()):
                problem = f"“{label}” takes a number, such as 31.5."
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))
        if not problem:
            super().accept()

    def _add_field(self, form: QFormLayout, field: Field) -> None:
        text = "".join(self.reading.offered.get(field.option, []))
        if field.choices:
            box = QComboBox()
            box.addItems(["", *field.choices])
            box.setCurrentText(text)
            self.answers[field.option], changed = box.currentText, box.currentTextChanged
        else:
            box = QLineEdit(text)
            box.setPlaceholderText(field.help)
            self.answers[field.option], changed = box.text, box.textChanged
        if field.kind == "number":
            self.numbers[field.label] = box
        box.setObjectName(field.option)
        box.setToolTip(escape(field.help))
        if field.option in self.reading.proposed:
            box.setStyleSheet(_PROPOSED)
            changed.connect(lambda now: box.setStyleSheet(_PROPOSED if now == text else ""))
        form.addRow(field.label, box)


class _Preview(QTableWidget):
    """One table: over each column's header and first values, its meaning and its unit."""

    def __init__(self, columns: Sequence[ColumnChoice]) -> None:
        self.columns = [column for column in columns if column.header or column.values]
        super().__init__(len(_ROWS), len(self.columns))
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setVerticalHeaderLabels(_ROWS)
        self.setHorizontalHeaderLabels([str(column.number or "") for column in self.columns])
        for at, column in enumerate(self.columns):
            for row, text in enumerate([column.header, *column.values], _HEADER_ROW):
                self.setItem(row, at, QTableWidgetItem(text))
            meanings, units = _Choice(), _Choice()
            meanings.addItem(_not_used(column), "")
            for name, variable in _VARIABLES.items():
                is_proposed = column.meaning_is_proposed and name == column.offered[0]
                meanings.add(variable["label"], name, is_proposed=is_proposed)
            meanings.choose(column.chosen_variable)
            self.setCellWidget(_MEANING_ROW, at, meanings)
            self.setCellWidget(_UNIT_ROW, at, units)
            self._list_units(at)
            meanings.activated.connect(lambda _, at=at: self._meaning_chosen(at))
            units.activated.connect(lambda _, at=at: self._unit_chosen(at))
            self.setColumnWidth(at, self._width(at))

    def _width(self, at: int) -> int:
        column = self.columns[at]
        texts = [self.cellWidget(_MEANING_ROW, at).currentText(), column.header, *column.values]
        widest = max(map(self.fontMetrics().horizontalAdvance, texts))
        return int(min(widest + 40, _WIDEST_COLUMN))

    def _list_units(self, at: int) -> None:
        column, box = self.columns[at], self.cellWidget(_UNIT_ROW, at)
        units = _units_of(column.chosen_variable)
        box.clear()
        if units and not column.chosen_unit:
            box.addItem("not stated", "")
        for unit in units:
            box.add(unit, unit, is_proposed=bool(column.typed_unit) and unit == column.unit)
        box.choose(column.chosen_unit)
        box.setEnabled(bool(units))

    def _meaning_chosen(self, at: int) -> None:
        column = self.columns[at]
        column.chosen_variable = self.cellWidget(_MEANING_ROW, at).currentData()
        has_same_units = _units_of(column.chosen_variable) == _units_of(column.offered[0])
        column.chosen_unit = column.offered[1] if has_same_units else ""
        self._list_units(at)
        self.setColumnWidth(at, max(self.columnWidth(at), self._width(at)))

    def _unit_chosen(self, at: int) -> None:
        """Temperatures that had one unit change together, so that none stays behind in °C."""
        column = self.columns[at]
        before = _group_of(column.chosen_variable), column.chosen_unit
        unit = self.cellWidget(_UNIT_ROW, at).currentData()
        for position, other in enumerate(self.columns):
            if (_group_of(other.chosen_variable), other.chosen_unit) == before:
                other.chosen_unit = unit
                self._list_units(position)


class _Choice(QComboBox):
    """A list that shows when its choice is only proposed."""

    def __init__(self) -> None:
        super().__init__()
        self.proposed: str | None = None
        self.setMaxVisibleItems(20)
        self.currentIndexChanged.connect(self._mark)

    def add(self, label: str, value: str, *, is_proposed: bool) -> None:
        if is_proposed:
            self.proposed = value
        self.addItem(f"{label}?" if is_proposed else label, value)
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 30)

    def choose(self, value: str) -> None:
        self.setCurrentIndex(self.findData(value))
        self._mark()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling across the table must change no choice

    def _mark(self) -> None:
        is_proposed = self.proposed is not None and self.currentData() == self.proposed
        self.setStyleSheet(f"QComboBox {{ {_PROPOSED} }}" if is_proposed else "")


def _units_of(variable: str) -> list[str]:
    return list(_VARIABLES[variable]["units"]) if variable in _VARIABLES else []


def _group_of(variable: str) -> str:
    return str(_VARIABLES[variable]["group"]) if variable in _VARIABLES else ""


def _not_used(column: ColumnChoice) -> str:
    if column.is_doubtful:
        return f"not used (perhaps {_VARIABLES[column.variable]['label']})"
    return "not used"


def _fields_to_show(
    fields: Sequence[Field], asked_for: Sequence[str], reading: TableChoices
) -> list[Field]:
    """The fields of the options that are asked for, given or proposed."""
    names = {*asked_for, *reading.offered}
    if names.intersection(_POSITION):
        names.update(_POSITION)
    return [
        field
        for field in fields
        if field.option in names - {"column", "unit"}
        and len(reading.offered.get(field.option, [])) <= 1
    ]


def _in_words(error: TableQuestionError) -> str:
    """The cause and the open questions."""
    lines = [error.preview.get("cause", str(error))]
    if questions := error.preview.get("questions"):
        lines += ["", "Open questions:", *(f"  - {question}" for question in questions)]
    return "\n".join(lines)


def _label(text: str) -> QLabel:
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    return label
