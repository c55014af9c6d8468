"""CPN ML, the inscription language of CPN Tools."""
