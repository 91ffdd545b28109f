"""Reports on the tracker itself: the state of its data, its collection and its digests."""
