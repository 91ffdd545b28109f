"""Which issues need a person?"""
