"""Can the inputs be trusted?"""
