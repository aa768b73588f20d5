"""Accounts, the secrets that stand for callers, and what each caller may do."""
