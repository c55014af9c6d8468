"""Two versions of a model, side by side on the same inputs."""
