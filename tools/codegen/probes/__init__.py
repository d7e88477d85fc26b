"""Scripts that run among the user's packages. They import nothing of the generator."""
