"""PKBoost: binary gradient boosting with an entropy bonus on splits, and a monitor for drift."""
