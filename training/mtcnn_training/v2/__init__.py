"""Trains the second model: all three networks at once, each on what the one before passes."""
