"""The `hcpn` command: arguments in, library call, text out."""
