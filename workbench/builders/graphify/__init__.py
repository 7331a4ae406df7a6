"""Files in graphify's format, as semantic ops."""
