"""The native format of CPN Tools. docs/formats.md lists what a net has to change to fit it."""
