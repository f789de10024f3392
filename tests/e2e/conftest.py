from cluster import cluster
from ordinary_user import machine

__all__ = ["cluster", "machine"]
