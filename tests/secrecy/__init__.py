"""Secrets planted in every input, and the search for them in all that anyone can see."""
