"""A proof that a program of its own can check: which nets have one, how it is written, and that program."""
