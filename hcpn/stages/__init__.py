"""A net as a classifier: which of its parts are the input, the features, the stages, the scores and the answer."""
