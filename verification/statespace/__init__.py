"""One initial marking: its state space, and what follows from it."""
