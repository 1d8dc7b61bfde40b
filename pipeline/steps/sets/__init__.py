"""Do dev and test stand for production?"""
