"""What changed, and is it getting better?"""
