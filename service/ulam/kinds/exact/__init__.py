"""People give each item a class, and one hypothesis is exactly right: Nowak's (2009) own case."""
