"""Maps of reference evapotranspiration (ET0) from weather-station records."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from etmap.errors import EtmapError as EtmapError
    from etmap.workflow.batch.run import run_batch as run_batch
    from etmap.workflow.check import check_stations as check_stations
    from etmap.workflow.compare import compare_models as compare_models
    from etmap.workflow.crops import list_crops as list_crops
    from etmap.workflow.et0 import estimate_et0 as estimate_et0
    from etmap.workflow.example import init_example as init_example
    from etmap.workflow.forecast import backtest_forecasts as backtest_forecasts
    from etmap.workflow.forecast import forecast_et0 as forecast_et0
    from etmap.workflow.greenhouse import advise_irrigation as advise_irrigation
    from etmap.workflow.greenhouse import calibrate_greenhouse as calibrate_greenhouse
    from etmap.workflow.greenhouse import compare_greenhouse as compare_greenhouse
    from etmap.workflow.interpolate import interpolate_at as interpolate_at
    from etmap.workflow.maps import make_maps as make_maps
    from etmap.workflow.train import train_model as train_model

# Public names load on first use, so that `import etmap` and `etmap --help` stay quick.
_HOMES = {
    "EtmapError": "errors",
    "advise_irrigation": "workflow.greenhouse",
    "backtest_forecasts": "workflow.forecast",
    "calibrate_greenhouse": "workflow.greenhouse",
    "check_stations": "workflow.check",
    "compare_greenhouse": "workflow.greenhouse",
    "compare_models": "workflow.compare",
    "estimate_et0": "workflow.et0",
    "forecast_et0": "workflow.forecast",
    "init_example": "workflow.example",
    "interpolate_at": "workflow.interpolate",
    "list_crops": "workflow.crops",
    "make_maps": "workflow.maps",
    "run_batch": "workflow.batch.run",
    "train_model": "workflow.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'etmap' has no attribute {name!r}")
    return getattr(import_module(f"etmap.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
