"""From what `source/` finds in the checkout to semantic ops, and the build that stores them."""
