"""Did the tests come back, and did they stay?"""
