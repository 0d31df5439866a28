"""Reports, each one offline HTML page."""
