"""Each shipped model is rebuilt by one of these, from the train split alone."""
