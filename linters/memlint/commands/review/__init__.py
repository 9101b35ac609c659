"""Have a person or a model judge the doubtful entries."""
