"""Turns schemas and implementation manifests into the sources of one build."""
