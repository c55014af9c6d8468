"""A file of named requirements, checked on one net."""
