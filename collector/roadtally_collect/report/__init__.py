"""Figures as a page that prints, and as CSV."""
