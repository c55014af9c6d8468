"""The engine that simulates. The plain firing rules in `firing.py` and `timed.py` define what it must do."""
