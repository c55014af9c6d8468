"""Every input at once: obligations, verdicts and counterexamples."""
