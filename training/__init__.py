"""Trains, exports and scores the networks, in Keras."""
