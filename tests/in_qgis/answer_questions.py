"""Run by QGIS's Python: press Run on tables that etmap cannot read, and answer its dialog."""

import json
import sys
from pathlib import Path
from unittest.mock import Mock

from qgis import utils
from qgis.core import (
    QgsApplication,
    QgsLayerTreeModel,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingMultiStepFeedback,
    QgsProject,
    QgsSettings,
)
from qgis.gui import QgsLayerTreeView, QgsMapCanvas, QgsMessageBar
from qgis.PyQt.QtCore import QEventLoop, QThread, QTimer
from qgis.PyQt.QtWidgets import QGroupBox, QLineEdit, QPlainTextEdit, QTableWidget, QTextEdit
from use_plugin import HERE, model

MEANING, UNIT = 0, 1


def choose(question, row, number, value):
    box = question.findChild(QTableWidget).cellWidget(row, number - 1)
    box.setCurrentIndex(box.findData(value))
    box.activated.emit(box.currentIndex())


def shown(question):
    table = question.findChild(QTableWidget)
    columns = range(table.columnCount())
    return {
        "in main thread": QThread.currentThread() == application.thread(),
        "text": question.findChild(QPlainTextEdit).toPlainText(),
        "headers": [table.item(2, at).text() for at in columns],
        "meanings": [table.cellWidget(MEANING, at).currentText() for at in columns],
        "units": [table.cellWidget(UNIT, at).currentText() for at in columns],
        "fields": {box.objectName(): box.text() for box in question.findChildren(QLineEdit)},
    }


def answering(start, *answers):
    """Give each dialog that opens to the next of `answers`, and cancel any further one."""
    seen, answers, loop, timer = [], list(answers), QEventLoop(), QTimer()

    def look():
        question = application.activeModalWidget()
        if isinstance(question, TableQuestion):
            seen.append(shown(question))
            question.grab().save(f"question {len(list(HERE.glob('*.png')))}.png")
            try:
                if answers:
                    answers.pop(0)(question)
                    question.accept()
            finally:
                if question.isVisible():
                    question.reject()

    timer.timeout.connect(look)
    timer.start(20)
    window = start(loop.quit)
    loop.exec()
    timer.stop()
    return {"questions": seen, "log": window.findChild(QTextEdit, "txtLog").toPlainText()}


def press_run(**parameters):
    def start(finished):
        window = AlgorithmDialog(registry.createAlgorithmById("etmap:et0"))
        window.setParameters({"LOAD": False, **parameters})
        manager = QgsApplication.taskManager()
        manager.allTasksFinished.connect(lambda: QTimer.singleShot(50, finished))
        window.show()
        window.runAlgorithm()
        windows.append(window)
        return window

    return start


def in_a_task(algorithm, parameters, wrap):
    """With the feedback of a real window, which a batch wraps in another."""

    def start(finished):
        window = AlgorithmDialog(registry.createAlgorithmById("etmap:et0"))
        feedback, context = window.createFeedback(), QgsProcessingContext()
        wrapped = wrap(feedback)
        task = QgsProcessingAlgRunnerTask(algorithm, parameters, context, wrapped)
        task.executed.connect(finished)
        QgsApplication.taskManager().addTask(task)
        windows.extend([window, feedback, wrapped, context])
        return window

    return start


def give_position(question):
    question.findChild(QLineEdit, "lat").setText("40,5")
    question.accept()
    assert question.isVisible()
    for name, text in {"lat": "40.5", "lon": "-105.1", "elevation": "1500"}.items():
        question.findChild(QLineEdit, name).setText(text)


def correct(question):
    choose(question, MEANING, 4, "")
    choose(question, UNIT, 5, "knots")
    question.findChild(QLineEdit, "wind_height").setText("3")


def fill_in_crop_water():
    window = processing.createAlgorithmDialog("etmap:water")
    windows.append(window)
    wrappers, plan = window.mainWidget().wrappers, window.findChild(PlanTable)

    window.show()
    advanced = window.mainWidget().findChild(QGroupBox, "grpAdvanced")

    def in_sight():
        advanced.setProperty("collapsed", True)
        advanced.setProperty("collapsed", False)
        return [name for name, one in wrappers.items() if not one.wrappedWidget().isHidden()]

    seen = {"at first": in_sight()}
    for row, texts in enumerate([("maize", "1 May", "60"), ("citrus (20% canopy, bare)", "", "4")]):
        for column, text in enumerate(texts):
            plan.cells[row][column].setText(text)
    seen["typed"] = window.createProcessingParameters()["PLAN"]
    window.setParameters({"COUNTRY": "Peru", "LAT": 5, "PLAN": ["rice", "1 Jun", 100, ""]})
    return seen | {"later": in_sight(), "recalled": plan.matrix()}


def use():
    yield "crop water", fill_in_crop_water()
    table = {"FILES": [str(HERE / "logger.csv")]}
    start = press_run(**table, OUTPUT=str(HERE / "answered.csv"))
    yield "answered", answering(start, correct, give_position)
    yield "cancelled", answering(press_run(**table, OUTPUT=str(HERE / "cancelled.csv")))
    typed = {"COLUMN": "date=1\ntmax=Haut\ntmax=Alto\ntmin=Bas\ntmin=Bajo", "METHOD": "hargreaves"}
    files = [str(HERE / "one.csv"), str(HERE / "other.csv")]
    yield "typed", answering(press_run(FILES=files, **typed, OUTPUT=str(HERE / "typed.csv")))
    check = registry.algorithmById("etmap:check")
    yield (
        "batch",
        answering(in_a_task(check, table, lambda f: QgsProcessingMultiStepFeedback(2, f))),
    )
    steps = model(STATIONS="logger.csv", COUNTRY="Peru", OUTPUT=str(HERE / "model"))
    yield "model", answering(in_a_task(steps, {}, lambda feedback: feedback))


if __name__ == "__main__":
    application = QgsApplication([], True)
    QgsSettings().setValue("fonts/downloadMissingFonts", False)
    application.initQgis()
    sys.path += [f"{QgsApplication.pkgDataPath()}/python/plugins", "plugins"]
    canvas, bar, windows = QgsMapCanvas(), QgsMessageBar(), []
    panel = QgsLayerTreeView()
    layers = QgsLayerTreeModel(QgsProject.instance().layerTreeRoot())
    panel.setModel(layers)
    utils.iface = Mock(
        mapCanvas=lambda: canvas,
        messageBar=lambda: bar,
        mainWindow=lambda: None,
        activeLayer=lambda: None,
        browserModel=lambda: None,
        layerTreeView=lambda: panel,
    )
    import etmap_qgis
    import processing
    from etmap_qgis.plan import PlanTable
    from etmap_qgis.question import TableQuestion
    from processing.core.Processing import Processing
    from processing.gui.AlgorithmDialog import AlgorithmDialog

    Processing.initialize()
    registry, plugin = QgsApplication.processingRegistry(), etmap_qgis.classFactory(None)
    plugin.initProcessing()
    Path("seen.json").write_text(json.dumps(dict(use())))
