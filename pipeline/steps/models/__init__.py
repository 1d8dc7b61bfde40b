"""How good is each model, and where does it fail?"""
