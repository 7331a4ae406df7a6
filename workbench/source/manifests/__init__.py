"""Components and their dependencies, one module an ecosystem. Nothing is run or fetched."""
