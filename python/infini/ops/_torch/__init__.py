"""All that needs torch itself. It is imported only once the program has imported torch."""
