"""The parts of `fit_classifier.py`."""
