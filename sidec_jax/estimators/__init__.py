"""The host side of each method. A method is *prepared* on the data once, and can then be applied again."""
