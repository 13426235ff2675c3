holds:
  starvationDelay: 7m
