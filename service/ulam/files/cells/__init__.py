"""What one column's cells mean: labels, ids, numbers, times and metadata."""
