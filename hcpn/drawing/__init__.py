"""Page layout, and figures in Jensen's notation."""
