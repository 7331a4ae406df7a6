"""Pins: what a piece of evidence covers, and whether a file still holds it."""
