"""Run by the Python that QGIS is installed for: print what QGIS makes of a map folder."""

import json
import sys
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QSize


def describe(layer):
    renderer = layer.renderer()
    facts = {"renderer": renderer.type(), "crs": layer.crs().authid()}
    if isinstance(layer, QgsRasterLayer):
        ramp = renderer.shader().rasterShaderFunction()
        facts["limits"] = [renderer.classificationMin(), renderer.classificationMax()]
        facts["suffix"] = ramp.legendSettings().suffix()
        facts["ramp"] = ramp.sourceColorRamp().color(0.5).name()
        facts["band"] = layer.bandName(1)
    else:
        facts["features"] = layer.featureCount()
    return facts


def inspect(folder, picture):
    project, canvas = QgsProject.instance(), QgsMapCanvas()
    canvas.setObjectName("theMapCanvas")
    project.read(str(folder / "et0.qgz"))
    settings = QgsMapSettings()
    settings.setLayers(project.layerTreeRoot().checkedLayers())
    settings.setDestinationCrs(project.crs())
    settings.setOutputSize(QSize(800, 600))
    settings.setExtent(canvas.extent())
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(picture)
    return {
        "crs": project.crs().authid(),
        "wkt": project.crs().toWkt(),
        "view": settings.visibleExtent().toRectF().getCoords(),
        "showing": [layer.name() for layer in settings.layers()],
        "layers": {layer.name(): describe(layer) for layer in project.mapLayers().values()},
        "lone_raster": describe(QgsRasterLayer(str(folder / "et0_07.tif"))),
        "lone_stations": describe(QgsVectorLayer(f"{folder / 'stations.gpkg'}|layername=stations")),
    }


if __name__ == "__main__":
    application = QgsApplication([], True)
    application.initQgis()
    sys.stdout.write(json.dumps(inspect(Path(sys.argv[1]), sys.argv[2])) + "\n")
    QgsProject.instance().clear()
