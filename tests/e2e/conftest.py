from cluster import cluster

__all__ = ["cluster"]
