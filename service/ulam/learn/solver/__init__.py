"""The SVM+ dual and its solver. docs/svm-plus.md states the problem in the symbols used here."""
