"""Maps of reference evapotranspiration (ET0) and irrigation need, from stations or from none."""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Public names load on first use, so that `import etmap` and `etmap --help` stay quick.
# Editors read them from `__init__.pyi`, which `python run.py stub` writes.
_PUBLIC = {
    "errors": (
        "DownloadError EtmapError Finding InputError LimitError ModelError OutputError "
        "SettingsError UnreadTableError"
    ),
    "estimate.comparison": "Comparison",
    "forecast.backtest": "Backtest",
    "greenhouse.calibration": "Calibration",
    "greenhouse.comparison": "GreenhouseComparison",
    "maps.layers": "Layer",
    "maps.stations.accuracy": "Accuracy",
    "quantities": "Quantity",
    "settings.batch": "BatchSettings",
    "settings.estimating": "CheckSettings CompareSettings Et0Settings TrainSettings",
    "settings.forecast": "BacktestSettings OutlookSettings",
    "settings.greenhouse": "AdviseSettings CalibrateSettings CompareGreenhouseSettings",
    "settings.interpolating": "InterpolateSettings",
    "settings.mapping": "MapSettings",
    "settings.water": "WaterSettings",
    "spatial.grid": "Grid",
    "spatial.interpolate.idw": "Idw",
    "spatial.interpolate.idw_elevation": "IdwElevation",
    "spatial.interpolate.kriging": "Kriging",
    "workflow.batch.run": "BatchSummary run_batch",
    "workflow.check": "StationCheck check_stations",
    "workflow.compare": "compare_models",
    "workflow.crops": "list_crops",
    "workflow.et0": "estimate_et0",
    "workflow.example": "init_example",
    "workflow.forecast": "backtest_forecasts forecast_et0",
    "workflow.greenhouse": "advise_irrigation calibrate_greenhouse compare_greenhouse",
    "workflow.interpolate": "interpolate_at",
    "workflow.map_result": "MapResult",
    "workflow.maps": "make_maps",
    "workflow.plugin.archive": "write_plugin",
    "workflow.train": "Training train_model",
    "workflow.water": "WaterResult estimate_irrigation",
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'etmap' has no attribute {name!r}")
    return getattr(import_module(f"etmap.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
