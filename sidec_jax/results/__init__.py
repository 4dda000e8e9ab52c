"""What a method found: the arrays, the ``Graph``, its files, its metrics and its report."""
