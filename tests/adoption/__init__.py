"""Adopting clusters that other tools made."""
