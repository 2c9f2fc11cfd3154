"""The SVM+ dual and its solver, in the symbols of docs/explanation/learning.md.

The primal and dual are those of V. Vapnik, "Learning with Nontrivial Teacher: Learning Using
Privileged Information", slides 17 and 18.
"""
