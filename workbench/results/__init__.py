"""What the API returns. The same fields are the `result` of the JSON output."""
