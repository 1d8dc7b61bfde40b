"""Does the metric rank the models as users and the gates do?"""
