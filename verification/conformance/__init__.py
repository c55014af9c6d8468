"""`matches_model`: the one property that sees the trees."""
