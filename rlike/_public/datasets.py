from rlike.design.bundled import data

__all__ = ["data"]
