"""Run by QGIS's Python: use the plugin as people do, and write down what happens."""

import json
import os
import sys
from pathlib import Path

from open_projects import printed
from qgis.core import (
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsSettings,
    QgsVectorLayer,
    edit,
)
from qgis.PyQt.QtCore import QEventLoop, Qt

HERE = Path.cwd()
MAPS = HERE / "maps é"
FORMS = {
    "Fiji's grid": {"EXTENT": "1800000,2300000,3800000,4100000 [EPSG:3460]"},
    "Pacific Mercator": {"EXTENT": "2226390,4452780,0,1118890 [EPSG:3832]"},
    "panned west": {"EXTENT": "-190,-170,0,10 [EPSG:4326]"},
    "wide": {"EXTENT": "-13358339,13358339,0,1118890 [EPSG:3857]"},
    "over the globe": {"EXTENT": "-3e7,3e7,0,1118890 [EPSG:3857]"},
    "pole": {"EXTENT": "-500000,700000,-500000,700000 [EPSG:3031]"},
    "provinces": {"PROVINCES": True},
    "hidden": {"NETCDF": True},
    "short row": {"PLAN": "maize,1 May,100"},
    "two plans": {"CROPS": "plan.csv", "PLAN": "maize,1 May,100,"},
}


class Log(QgsProcessingFeedback):
    def __init__(self, cancel_at=None):
        super().__init__()
        self.cancel_at = cancel_at
        self.seen = {"info": [], "warnings": [], "stages": [], "percent": [], "open": []}
        self.progressChanged.connect(self.seen["percent"].append, Qt.DirectConnection)

    def pushInfo(self, text):
        self.seen["info"].append(text)

    pushConsoleInfo = pushInfo

    def pushWarning(self, text):
        self.seen["warnings"].append(text)

    def reportError(self, text, fatal=False):
        self.seen["error"] = text

    def setProgressText(self, text):
        self.seen["stages"].append(text)
        self.seen["open"] += open_results()
        if self.cancel_at and self.cancel_at():
            self.cancel()


def open_results():
    """The files that Windows would refuse to replace."""
    paths = (os.path.realpath(link) for link in Path("/proc/self/fd").glob("*"))
    return sorted({Path(path).name for path in paths if Path(path).parent == MAPS})


def run(tool, log=None, **parameters):
    log = log or Log()
    try:
        log.seen["outputs"] = processing.run(tool, parameters, feedback=log)
    except QgsProcessingException as error:
        log.seen["error"] = str(error)
    return log.seen | {"project": project_now()}


def run_in_background(tool, **parameters):
    """As a dialog does."""
    context, log, loop = QgsProcessingContext(), Log(), QEventLoop()
    context.setProject(project)
    task = QgsProcessingAlgRunnerTask(tool, parameters, context, log)
    task.executed.connect(lambda _, outputs: (log.seen.update(outputs=outputs), loop.quit()))
    QgsApplication.taskManager().addTask(task)
    loop.exec()
    return log.seen | {"project": project_now()}


def project_now():
    def describe(layer):
        facts = {"renderer": layer.renderer() and layer.renderer().type(), "valid": layer.isValid()}
        if isinstance(layer, QgsRasterLayer):
            return facts | {"columns": layer.width()}
        return facts | {"features": layer.featureCount()}

    groups = {
        group.name(): {node.name(): describe(node.layer()) for node in group.findLayers()}
        for group in project.layerTreeRoot().findGroups()
    }
    layouts = [layout.name() for layout in project.layoutManager().layouts()]
    return {"groups": groups, "layers": project.count(), "layouts": layouts}


def unsaved_schemes():
    """Two squares in UTM, with the first selected and neither saved."""
    layer = QgsVectorLayer("Polygon?crs=EPSG:32613&field=name:string", "my/schemes", "memory")
    project.addMapLayer(layer).startEditing()
    for name, x in {"West": 450_000, "East": 650_000}.items():
        feature = QgsFeature(layer.fields())
        feature["name"] = name
        feature.setGeometry(QgsGeometry.fromRect(QgsRectangle(x, 4.3e6, x + 60_000, 4.36e6)))
        layer.addFeature(feature)
    layer.selectByExpression("name = 'West'")
    return layer


def model(**given):
    """Map ET0, then take the statistics of the annual raster."""
    source, made = QgsProcessingModelChildParameterSource, QgsProcessingModelAlgorithm("model")
    for name, tool, inputs in [
        ("map", "etmap:map", {key: source.fromStaticValue(x) for key, x in given.items()}),
        (
            "mean",
            "native:rasterlayerstatistics",
            {"INPUT": source.fromChildOutput("map", "ANNUAL")},
        ),
    ]:
        child = QgsProcessingModelChildAlgorithm(tool)
        child.setChildId(name)
        for key, value in inputs.items():
            child.addParameterSources(key, [value])
        made.addChildAlgorithm(child)
    return made


def arguments(tool, parameters):
    from etmap_qgis.fields import arguments_from

    try:
        return arguments_from(tool.fields, parameters, QgsProcessingContext())[0]
    except QgsProcessingException as error:
        return str(error)


def use():
    registry = QgsApplication.processingRegistry()
    tools = {tool.name(): tool for tool in registry.providerById("etmap").algorithms()}
    yield (
        "in front",
        {
            name: [p.name() for p in tool.parameterDefinitions() if not p.flags() & p.FlagAdvanced]
            for name, tool in tools.items()
        },
    )
    yield "check", run("etmap:check", FILES=["-stations.csv"], MISSING="--help\n$(touch x)")
    yield "wrong", run("etmap:check", STATIONS="-stations.csv", WIND_HEIGHT=500, METHOD=1)
    yield "empty", run("etmap:map", STATIONS="-stations.csv")
    yield "both", run("etmap:map", STATIONS="-stations.csv", REGION="Peru", COUNTRY="Chile")

    address = f"{(HERE / '-stations.csv').as_uri()}?xField=lon&yField=lat&crs=EPSG:4326"
    stations = project.addMapLayer(QgsVectorLayer(address, "stations", "delimitedtext"))
    stations.selectByExpression("lon < -105")
    west = QgsProcessingFeatureSourceDefinition(stations.id(), selectedFeaturesOnly=True)
    yield "et0", run("etmap:et0", STATIONS=west, METHOD="hargreaves", OUTPUT="et0.csv")

    schemes = unsaved_schemes()
    selected = QgsProcessingFeatureSourceDefinition(schemes.id(), selectedFeaturesOnly=True)
    job = {"STATIONS": stations.id(), "METHOD": "hargreaves", "OUTPUT": str(MAPS)}
    yield "map", run("etmap:map", **job, REGION=selected, RESOLUTION="2km", CRS="EPSG:32613")
    yield "open when loaded", open_results()
    job |= {"REGION": schemes.id(), "CRS": "EPSG:32613"}
    yield "again", run_in_background(tools["map"], **job, RESOLUTION="4km")

    before = (MAPS / "run.json").read_bytes(), (MAPS / "et0_annual.tif").read_bytes()
    log = Log(cancel_at=(MAPS / ".etmap-work").exists)
    yield "cancel", run("etmap:map", log, **job, RESOLUTION="200m")
    after = (MAPS / "run.json").read_bytes(), (MAPS / "et0_annual.tif").read_bytes()
    yield "after cancel", {"same": after == before, "left": [p.name for p in MAPS.glob(".*")]}
    with (MAPS / "et0_07.qml").open("ab") as file:
        file.write(b"edited")
    notes = project.mapLayersByName("Zones")[0]
    with edit(notes):
        notes.changeAttributeValue(1, notes.fields().indexOf("name"), "Mine")
    yield "edited", run("etmap:map", **job)

    canvas = "-12000000,-11700000,4600000,4800000 [EPSG:3857]"
    world = {"PUBLIC_DATA": "world", "RESOLUTION": "0.2", "RASTERS_ONLY": True}
    yield "extent", run("etmap:map", **world, EXTENT=canvas, OUTPUT="extent", LOAD=False)
    Path("plan.csv").write_text("Plan for 2027\n\ncrop;planting;share\nmaize;1 May;100\n")
    plan = project.addMapLayer(QgsVectorLayer(str(HERE / "plan.csv"), "untidy plan"))
    scheme = {"CROPS": plan.id(), "EFFICIENCY": 0.5, "POINT": "-103,38.5 [EPSG:4326]"}
    yield "water", run("etmap:water", STATIONS="world", **scheme, OUTPUT="water")
    (point,) = project.mapLayersByName("Point")[0].getFeatures()
    figures = {name: point[name] for name in ("peak_duty_l_s_ha", "maize: irrigation_mm")}
    yield "point", figures | {"at": point.geometry().asWkt()}
    yield "arguments", {name: arguments(tools["water"], x) for name, x in FORMS.items()}
    typed = {"PLAN": ["maize", "1 May", 100, ""], "SOIL": "loam", "IRRIGATE": "none"}
    tall = {"PUBLIC_DATA": "world", "EXTENT": "-104,-103,38,39.3", "RESOLUTION": "0.25"}
    yield "rain-fed", run("etmap:water", **tall, **typed, OUTPUT="rain-fed")
    layout = project.layoutManager().layoutByName("etmap: rain-fed")
    showing = project.layerTreeRoot().findGroup("etmap: rain-fed").checkedLayers()
    yield "rain-fed map", [layer.name() for layer in showing if isinstance(layer, QgsRasterLayer)]
    yield "rain-fed print", printed(layout, HERE / "rain-fed.pdf")
    layout.undoStack().beginCommand(layout.itemById("title"), "typing")
    layout.itemById("title").setText("Mine")
    layout.undoStack().endCommand()
    run("etmap:water", **tall, PLAN=typed["PLAN"], EFFICIENCY=0.4, OUTPUT="rain-fed")
    yield "edited print", printed(layout, HERE / "edited.pdf")
    quick = {"STATIONS": "-stations.csv", "METHOD": "hargreaves", "RASTERS_ONLY": True}
    yield "model", run_in_background(model(**quick, REGION=schemes.id(), OUTPUT=str(HERE / "m")))

    Path("etmap.exe").touch()
    ProcessingConfig.setSettingValue("ETMAP_PATH", str(HERE / "etmap.exe"))
    Path("etmap.exe").unlink()
    yield "uninstalled", run("etmap:check", STATIONS="-stations.csv")
    ProcessingConfig.setSettingValue("ETMAP_PATH", sys.executable)
    yield "QGIS's Python", run("etmap:check", STATIONS="-stations.csv")
    ProcessingConfig.setSettingValue("ETMAP_PATH", "")


if __name__ == "__main__":
    application = QgsApplication([], True)
    QgsSettings().setValue("fonts/downloadMissingFonts", False)
    application.initQgis()
    sys.path += [f"{QgsApplication.pkgDataPath()}/python/plugins", "plugins"]
    # As QGIS on Windows sets them. etmap would not start with either.
    os.environ.update(PYTHONHOME=str(HERE), PROJ_DATA=str(HERE))
    import etmap_qgis
    import processing
    from processing.core.Processing import Processing, ProcessingConfig

    Processing.initialize()
    project, plugin = QgsProject.instance(), etmap_qgis.classFactory(None)
    plugin.initProcessing()
    Path("seen.json").write_text(json.dumps(dict(use()), default=str))
    plugin.unload()
    project.clear()
