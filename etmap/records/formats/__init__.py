"""Layouts that belong to one program or service."""
