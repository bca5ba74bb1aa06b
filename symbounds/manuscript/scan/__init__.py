"""Looking over a manuscript that has no marks, for the steps that are likely wrong."""
