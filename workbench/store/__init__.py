"""SQL, migrations, and the write door."""
