"""`context`: what an agent should know before it starts a task."""
