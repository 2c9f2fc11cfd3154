"""The SVM+ dual and its solver, in the symbols of docs/reference/svm-plus.md."""
