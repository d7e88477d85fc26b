"""Linked providers: their manifests, and finding them among the installed packages."""
