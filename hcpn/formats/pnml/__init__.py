"""PNML 2009 high-level nets. docs/formats.md describes the encoding."""
