"""A diff as review units, each with what it puts at risk."""
