"""A tool's dialog: Processing's own, with only the fields that apply and a table for the plan."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext
from qgis.PyQt.QtWidgets import QDialog, QGroupBox, QWidget

from .fields import Field
from .plan import PlanTable


def tool_dialog(
    algorithm: QgsProcessingAlgorithm, fields: Sequence[Field], parent: QWidget | None
) -> QDialog | None:
    """The dialog, or None if this QGIS builds its dialogs in another way and must show its own."""
    try:
        from processing.gui.AlgorithmDialog import AlgorithmDialog
    except ImportError:
        return None
    dialog = AlgorithmDialog(algorithm, parent=parent)
    wrappers = dialog.mainWidget().wrappers
    shown = [field for field in fields if not field.hidden]
    advanced = dialog.mainWidget().findChild(QGroupBox, "grpAdvanced")

    def update(*_: object) -> None:
        _show_what_applies(shown, wrappers, is_collapsed=advanced.property("collapsed"))

    for field in shown:
        wrappers[field.name].widgetValueHasChanged.connect(update)
        if field.kind == "plan":
            _put_table_in_place(wrappers[field.name], field.choices)
    advanced.collapsedStateChanged.connect(update)  # the group shows and hides its fields too
    update()
    return dialog


def _show_what_applies(
    fields: Sequence[Field], wrappers: Mapping[str, Any], *, is_collapsed: bool
) -> None:
    """A field that holds a value always stays in sight, because it acts on the run."""
    filled = {field.name for field in fields if _is_filled(field, wrappers[field.name])}
    for field in fields:
        if not field.shown_with or (field.advanced and is_collapsed):
            continue
        label, editor = wrappers[field.name].wrappedLabel(), wrappers[field.name].wrappedWidget()
        # A field that is being emptied must not vanish under the cursor.
        applies = not filled.isdisjoint([field.name, *field.shown_with]) or _has_focus(editor)
        editor.setVisible(applies)
        if label is not None:
            label.setVisible(applies)


def _is_filled(field: Field, wrapper: Any) -> bool:
    values = field.values({field.name: wrapper.parameterValue()}, QgsProcessingContext())
    return any(value != field.default for value in values)


def _has_focus(widget: QWidget) -> bool:
    focused = widget.window().focusWidget()
    return focused is not None and (focused is widget or bool(widget.isAncestorOf(focused)))


def _put_table_in_place(wrapper: Any, crops: Sequence[str]) -> None:
    """Processing's own editor of a table has no list to choose from. It still holds the value."""
    table, editor = PlanTable(crops), wrapper.wrappedWidget()
    layout = editor.parentWidget().layout()
    layout.insertWidget(layout.indexOf(editor), table)
    editor.hide()
    table.edited.connect(lambda: wrapper.setParameterValue(table.matrix(), QgsProcessingContext()))
    wrapper.widgetValueHasChanged.connect(lambda _: table.show_matrix(wrapper.parameterValue()))
