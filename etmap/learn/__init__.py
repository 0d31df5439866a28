"""Regressors that know nothing of evapotranspiration."""
