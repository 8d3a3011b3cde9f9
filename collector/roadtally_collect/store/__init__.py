"""The database: SQLite or PostgreSQL, under one schema."""
