"""What users touch: the pipeline, its engines, and the three doors to it."""
