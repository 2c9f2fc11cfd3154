"""People give each item a class, and no hypothesis need be perfect.

docs/explanation/best.md has the label model.
"""
