"""The reads behind `graph hook`. All but `overview` must run without loading pydantic."""
