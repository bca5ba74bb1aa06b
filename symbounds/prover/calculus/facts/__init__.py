"""The facts that may bear on a claim. They are guesses: the kernel checks each one that is used."""
