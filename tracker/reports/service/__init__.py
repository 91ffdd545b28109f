"""Can the numbers be trusted, and did the digests go out?"""
