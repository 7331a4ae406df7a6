"""The checkout: its files, its git data, and the text that evidence cites."""
