"""Every option, declared once with its default and help."""
