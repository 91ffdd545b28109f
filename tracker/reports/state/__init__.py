"""What is off, where, since when, and whose is it?"""
