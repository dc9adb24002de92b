"""Fitting the models of the two papers to a set of chains."""
