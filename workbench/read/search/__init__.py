"""Finding entities: by their words and meaning, among those that a selection admits."""
