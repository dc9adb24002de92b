"""Models turn a chain into class-probability vectors and profiles."""
