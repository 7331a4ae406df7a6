"""Data only: payload skeletons, the skill, the prompts of `extract`, and the console's pages."""
