"""Run by QGIS's Python: write down what QGIS makes of each map folder here."""

import json
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsDateTimeRange,
    QgsLayoutExporter,
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsLegendRenderer,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProject,
    QgsRasterLayer,
    QgsRenderContext,
    QgsSettings,
    QgsUnitTypes,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QDateTime, QJsonDocument, QSize, Qt


def describe(layer):
    renderer = layer.renderer()
    facts = {"renderer": renderer.type(), "crs": layer.crs().authid()}
    if isinstance(layer, QgsRasterLayer):
        items = renderer.shader().rasterShaderFunction().colorRampItemList()
        classes = [(item.value, item.color.getRgbF()[:3], item.label) for item in items]
        return facts | {"classes": classes, "bands": layer.bandCount()}
    first = next(layer.getFeatures())
    return facts | {
        "features": layer.featureCount(),
        "labelled": layer.labelsEnabled(),
        "first": {name: first[name] for name in layer.fields().names()},
    }


def draw(project, canvas, picture, day=None):
    """The canvas as a picture, and the labels on it."""
    settings = QgsMapSettings()
    settings.setLayers(project.layerTreeRoot().checkedLayers())
    settings.setDestinationCrs(project.crs())
    settings.setOutputSize(QSize(800, 600))
    settings.setExtent(canvas.extent())
    if day:
        start = QDateTime.fromString(f"{day}T00:00:00Z", Qt.ISODate)
        settings.setIsTemporal(True)
        settings.setTemporalRange(QgsDateTimeRange(start, start.addDays(1), True, False))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(str(picture))
    results = job.takeLabelingResults()
    return {
        "view": settings.visibleExtent().toRectF().getCoords(),
        "labels": [label.labelText for label in results.labelsWithinRect(settings.visibleExtent())],
    }


def printed(layout, pdf):
    layout.refresh()  # as the export buttons do
    exporter = QgsLayoutExporter(layout)
    options = exporter.PdfExportSettings()
    options.dpi = 100
    exporter.exportToPdf(str(pdf), options)
    items = [item for item in layout.items() if isinstance(item, QgsLayoutItem)]
    legend, bar = layout.itemById("legend"), layout.itemById("scale bar")
    rows = QgsLegendRenderer(legend.model(), legend.legendSettings())
    listed = QJsonDocument(rows.exportLegendToJson(QgsRenderContext()))
    page, grid = layout.pageCollection().page(0).pageSize(), layout.itemById("map").grid()
    return {
        "page": [page.width(), page.height()],
        "grid": [
            grid.enabled() and grid.annotationEnabled(),
            grid.crs().authid(),
            grid.intervalY(),
        ],
        "texts": {x.id(): x.currentText() for x in items if isinstance(x, QgsLayoutItemLabel)},
        "legend": list(titles(json.loads(bytes(listed.toJson())))),
        "has arrow": not layout.itemById("north arrow").isMissingImage(),
        "bar km": bar.unitsPerSegment() * bar.numberOfSegments(),
    }


def titles(node):
    yield node["title"]
    for child in node.get("nodes", []) + node.get("symbols", []):
        yield from titles(child)


def inspect(folder):
    project, canvas = QgsProject.instance(), QgsMapCanvas()
    canvas.setObjectName("theMapCanvas")
    project.read(str(folder / "et0.qgz"))
    root, clock = project.layerTreeRoot(), project.timeSettings()
    (layout,) = project.layoutManager().layouts()
    seen = {
        "crs": project.crs().authid(),
        "wkt": project.crs().toWkt(),
        "showing": [layer.name() for layer in root.checkedLayers()],
        "layers": {layer.name(): describe(layer) for layer in project.mapLayers().values()},
        "time step": QgsUnitTypes.toString(clock.timeStepUnit()),
        "print": printed(layout, folder / "print.pdf"),
        **draw(project, canvas, folder / "canvas.png"),
    }
    if folder.name == "colorado":
        seen["lone raster"] = describe(QgsRasterLayer(str(folder / "et0_07.tif")))
        stations = QgsVectorLayer(f"{folder / 'stations.gpkg'}|layername=stations")
        seen["lone stations"] = describe(stations)
        root.findLayer("etmap_layer_et0_07").setItemVisibilityCheckedParentRecursive(True)
        seen["print of July"] = printed(layout, folder / "july.pdf")
    elif folder.name == "days":
        root.findGroup("ET0 by day").setItemVisibilityChecked(True)
    if folder.name in ("years", "days"):
        draw(project, canvas, folder / "later.png", "1993-01-03")
    if folder.name == "years":
        (months,) = project.mapLayersByName("ET0 by month")
        root.findLayer(months).setItemVisibilityChecked(True)
        draw(project, canvas, folder / "month.png", "1993-01-03")
        seen["steps through bands"] = Qgis.versionInt() >= 33800
    project.clear()
    return seen


if __name__ == "__main__":
    application = QgsApplication([], True)
    QgsSettings().setValue("fonts/downloadMissingFonts", False)
    application.initQgis()
    everything = {path.parent.name: inspect(path.parent) for path in Path.cwd().glob("*/et0.qgz")}
    Path("seen.json").write_text(json.dumps(everything, default=str))
