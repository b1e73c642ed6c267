"""The parts of `tests/sandbox`. They run on the machine's own Python and use only its library."""
