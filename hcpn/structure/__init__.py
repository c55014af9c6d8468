"""What a net's arcs and guards imply, found once for the simulator, the prover and the figures."""
