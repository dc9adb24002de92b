"""How well a method ranks relatives, given a classification."""
