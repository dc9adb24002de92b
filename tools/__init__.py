"""Benchmarks, and the recipes that build the shipped models."""
