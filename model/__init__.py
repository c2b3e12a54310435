"""Runs trained networks: photos in, features and sentences out."""
