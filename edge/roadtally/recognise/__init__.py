"""One particular vehicle in recorded video, by RVO-SIFT. docs/watch.md has the formulas and each departure."""
