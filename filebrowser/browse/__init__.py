"""Looking at files: listings, sizes, places and contents."""
