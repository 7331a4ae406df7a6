"""Data only: the payloads that `graph mutation-template` prints."""
