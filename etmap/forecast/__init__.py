"""Daily ET0 forecasts and their backtests."""
