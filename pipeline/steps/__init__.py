"""One module for each question that a run answers: tallies in, rows and findings out."""
