"""What do the results say, and what should be done next?"""
